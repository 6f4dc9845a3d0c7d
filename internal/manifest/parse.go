package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v2"
)

// parse takes what kubectl takes: a YAML stream, or JSON values one after another.
func parse(name string, text []byte, visit func(Document) error) error {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return drain(name, yamlStream(text), visit)
	}
	accept := func(Document) error { return nil }
	jsonErr := drain(name, jsonStream(text), accept)
	if jsonErr == nil {
		return drain(name, jsonStream(text), visit)
	}
	if meantAsJSON := json.Valid(firstToken(text)) && !bytes.Contains(text, []byte("\n---")); meantAsJSON && drain(name, yamlStream(text), accept) != nil {
		return jsonErr
	}
	return drain(name, yamlStream(text), visit)
}

// firstToken returns what lies between the opening brace and the first colon, which JSON quotes.
func firstToken(text []byte) []byte {
	key, _, _ := bytes.Cut(bytes.TrimSpace(text)[1:], []byte(":"))
	return key
}

// A stream returns the next document's content, or io.EOF.
type stream func() (Document, error)

func drain(name string, next stream, visit func(Document) error) error {
	for number := 1; ; number++ {
		document, err := next()
		document.Source, document.Number = name, number
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return document.Errorf("%w", err)
		case string(document.JSON) == "null":
			continue
		}
		if err := visit(document); err != nil {
			return err
		}
	}
}

func jsonStream(text []byte) stream {
	decoder := json.NewDecoder(bytes.NewReader(text))
	return func() (Document, error) {
		var document Document
		err := decoder.Decode(&document.JSON)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + bytes.Count(text[:min(syntax.Offset, int64(len(text)))], []byte("\n"))
			return document, fmt.Errorf("not valid JSON: line %d: %w", line, err)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return document, errors.New("not valid JSON: the text ends in the middle of a value")
		}
		return document, err
	}
}

func yamlStream(text []byte) stream {
	decoder, expanded := yaml.NewDecoder(bytes.NewReader(text)), 0
	return func() (Document, error) {
		var content yamlContent
		if err := decoder.Decode(&content); err != nil {
			return Document{}, yamlError(err)
		}
		if expanded += textSize(content.value); expanded > MaxBytes {
			return Document{}, fmt.Errorf("larger than the limit of %d MiB once its aliases are expanded", MaxBytes>>20)
		}
		if count(content.ordered, "kind") > 1 && count(content.ordered, "metadata") > 1 {
			// Only the last object would be left, and the others would go unchecked.
			return Document{}, errors.New("holds more than one object: put a line of --- between them")
		}
		encoded, err := json.Marshal(withStringKeys(content.value))
		if err != nil {
			return Document{}, errors.New("holds .nan or .inf, which Kubernetes does not take as a number: put it in quotes")
		}
		return Document{JSON: encoded, repeatedKey: findRepeatedKey(content.ordered)}, nil
	}
}

func yamlError(err error) error {
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case errors.Is(err, io.EOF):
		return err
	case strings.HasPrefix(text, "invalid map key"): // The rest quotes the document.
		return errors.New("not valid YAML: a value starts with {{ or a key is not text; render a template first, or put the value in quotes")
	case strings.HasSuffix(text, "cannot start any token"), strings.Contains(text, "tab character"):
		text += " (indent with spaces, not tabs, and quote a value that starts with @, % or `)"
	}
	return errors.New("not valid YAML: " + text)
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

func count(mapping yaml.MapSlice, key string) (n int) {
	for _, item := range mapping {
		if item.Key == key {
			n++
		}
	}
	return n
}

// textSize catches many aliases of one long string, which the decoder's own limit lets through.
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
