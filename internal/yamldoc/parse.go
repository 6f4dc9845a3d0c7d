package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// parser numbers the documents of one file and hands them over.
type parser struct {
	source string
	visit  func(Document) error

	documents int
	// expanded is the size of the JSON that the file's YAML has become so far.
	expanded int
}

// parse takes what kubectl takes: YAML documents, or JSON values one after another. It does without
// apimachinery's decoder, which hides repeated keys and puts no limit on the memory that a document takes.
func (p *parser) parse(text []byte) error {
	for part := range (section{text: text}).split(startsDocument) {
		parse := p.parseYAML
		if utilyaml.IsJSONBuffer(part.text) {
			parse = p.parseJSON
		}
		if err := parse(part); err != nil {
			return err
		}
	}
	return nil
}

// startsDocument reports whether a line is "---". A directive such as %YAML stays with the document after it.
func startsDocument(line, previous []byte) bool {
	return startsWithWord(line, "---") && !bytes.HasPrefix(previous, []byte("%"))
}

func (p *parser) parseJSON(part section) error {
	decoder := json.NewDecoder(bytes.NewReader(part.text))
	for {
		start := int(decoder.InputOffset())
		value, err := nextValue(decoder, part.text)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			// YAML in flow style starts with a brace too, and kubectl also tries it second.
			documents, yamlErr := p.convert(part.from(start))
			if yamlErr != nil {
				return p.errorAfter(0, fmt.Errorf("%w; also %w", jsonError(part, err), yamlErr))
			}
			return p.emit(documents...)
		}
		if err := p.emit(Document{JSON: value}); err != nil {
			return err
		}
	}
}

func jsonError(part section, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := part.from(min(int(syntax.Offset), len(part.text))).linesBefore + 1
		return fmt.Errorf("not valid JSON: line %d: %w", line, err)
	}
	return errors.New("not valid JSON: the text ends in the middle of a value")
}

func (p *parser) parseYAML(part section) error {
	documents, err := p.convert(part)
	if err != nil {
		return p.errorAfter(len(documents), err)
	}
	return p.emit(documents...)
}

func (p *parser) emit(documents ...Document) error {
	for _, document := range documents {
		if p.documents == maxDocuments {
			return p.errorAfter(0, errTooManyDocuments)
		}
		p.documents++
		if string(document.JSON) == "null" {
			continue
		}
		document.Source = p.source
		document.Number = p.documents
		if err := p.visit(document); err != nil {
			return err
		}
	}
	return nil
}

// errorAfter places an error in the next document, after so many good ones that have not been handed over.
func (p *parser) errorAfter(pending int, err error) error {
	return Document{Source: p.source, Number: p.documents + pending + 1}.Errorf("%w", err)
}

// nextValue returns the decoder's next value as a part of the text that it reads, which saves a copy.
func nextValue(decoder *json.Decoder, text []byte) (json.RawMessage, error) {
	start := decoder.InputOffset()
	if err := decoder.Decode(new(sharedJSON)); err != nil {
		return nil, err
	}
	return bytes.TrimLeft(text[start:decoder.InputOffset()], ", \t\r\n"), nil
}

// sharedJSON is a [json.RawMessage] that points into the text it was decoded from.
type sharedJSON []byte

func (s *sharedJSON) UnmarshalJSON(text []byte) error {
	*s = text
	return nil
}
