package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v2"
)

// convert turns YAML into JSON. With an error, it returns the documents that came before it.
func (p *parser) convert(part section) ([]Document, error) {
	if !fitsOneObject(part.text) {
		list, err := p.convertList(part)
		if err != nil {
			return nil, err
		}
		return []Document{list}, nil
	}
	var documents []Document
	decoder := yaml.NewDecoder(bytes.NewReader(part.text))
	for len(documents) <= maxDocuments {
		var content yamlContent
		err := decoder.Decode(&content)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return documents, explainYAML(errorInFile(part), part.text)
		}
		document, err := p.encode(content)
		if err != nil {
			return documents, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

// errorInFile parses a broken section again behind blank lines, so that the error names a line of the file.
func errorInFile(part section) error {
	padding := strings.NewReader(strings.Repeat("\n", part.linesBefore))
	decoder := yaml.NewDecoder(io.MultiReader(padding, bytes.NewReader(part.text)))
	for {
		if err := decoder.Decode(new(yamlContent)); err != nil {
			return err
		}
	}
}

func explainYAML(err error, source []byte) error {
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.HasPrefix(text, "invalid map key"): // The rest of this message quotes the document.
		text = "a value starts with {{ or a key is not text; render a template first, or put the value in quotes"
	case bytes.HasPrefix(bytes.TrimSpace(source), []byte("```")):
		text += " (remove the ``` lines of the Markdown code block)"
	case bytes.Contains(source, []byte(":\u00a0")), bytes.Contains(source, []byte("\n\u00a0")):
		text += " (it has no-break spaces, as text that is copied from a web page often does; replace them with plain ones)"
	case bytes.HasPrefix(bytes.TrimSpace(source), []byte("//")):
		text += " (a comment starts with #, not with //)"
	case strings.HasSuffix(text, "cannot start any token"), strings.Contains(text, "tab character"):
		text += " (indent with spaces, not tabs, and quote a value that starts with @, % or `)"
	}
	return errors.New("not valid YAML: " + text)
}

func (p *parser) encode(content yamlContent) (Document, error) {
	// The decoder limits how many values come from aliases, but not how long they are.
	if textSize(content.value) > maxObjectBytes {
		return Document{}, errors.New("larger than the limit of 8 MiB for one object once its aliases are expanded")
	}
	if countKey(content.ordered, "kind") > 1 && countKey(content.ordered, "metadata") > 1 {
		// Only the last object would be left, and the others would go unchecked.
		return Document{}, errors.New("holds more than one object: put a line of --- between them")
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(withStringKeys(content.value)); err != nil {
		return Document{}, errors.New("holds .nan or .inf, which Kubernetes does not take as a number: put it in quotes")
	}
	p.expanded += encoded.Len()
	if p.expanded > maxExpandedBytes {
		return Document{}, errExpandsTooFar
	}
	return Document{JSON: bytes.TrimSpace(encoded.Bytes()), repeatedKey: findRepeatedKey(content.ordered)}, nil
}

type yamlContent struct {
	value any
	// ordered keeps repeated keys.
	ordered yaml.MapSlice
}

// UnmarshalYAML does without the decoder's strict mode, which also refuses a key that overrides a merged one.
func (c *yamlContent) UnmarshalYAML(decode func(any) error) error {
	if err := decode(&c.value); err != nil {
		return err
	}
	if _, isMapping := c.value.(map[any]any); !isMapping {
		return nil
	}
	return decode(&c.ordered)
}

func countKey(mapping yaml.MapSlice, key string) int {
	count := 0
	for _, item := range mapping {
		if item.Key == key {
			count++
		}
	}
	return count
}

// textSize adds up the lengths of the strings in a value.
func textSize(value any) (size int) {
	switch value := value.(type) {
	case string:
		return len(value)
	case map[any]any:
		for key, item := range value {
			size += textSize(key) + textSize(item)
		}
	case []any:
		for _, item := range value {
			size += textSize(item)
		}
	}
	return size
}

func findRepeatedKey(value any) string {
	switch value := value.(type) {
	case yaml.MapSlice:
		seen := make(map[string]bool, len(value))
		for _, item := range value {
			key := fmt.Sprint(item.Key)
			if seen[key] {
				return key
			}
			seen[key] = true
			if repeated := findRepeatedKey(item.Value); repeated != "" {
				return repeated
			}
		}
	case []any:
		for _, item := range value {
			if repeated := findRepeatedKey(item); repeated != "" {
				return repeated
			}
		}
	}
	return ""
}

func withStringKeys(value any) any {
	switch value := value.(type) {
	case map[any]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[fmt.Sprint(key)] = withStringKeys(item)
		}
		return object
	case []any:
		for i, item := range value {
			value[i] = withStringKeys(item)
		}
	}
	return value
}
