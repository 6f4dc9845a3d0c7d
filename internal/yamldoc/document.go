package yamldoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	strictjson "sigs.k8s.io/json"
)

// Document is one document of a file.
type Document struct {
	// Source names the file.
	Source string
	// Number counts the file's documents from 1, the empty ones included.
	Number int
	JSON   json.RawMessage

	repeatedKey string
	itemPath    string
}

// Item returns a member of a list that the document holds, so that errors say which one. The index counts from 0.
func (d Document) Item(index int, content json.RawMessage) Document {
	d.JSON = content
	d.itemPath = fmt.Sprintf("%s, item %d", d.itemPath, index+1)
	return d
}

// String says where the document is, such as "app.yaml, document 2".
func (d Document) String() string {
	return fmt.Sprintf("%s, document %d%s", d.Source, d.Number, d.itemPath)
}

// Errorf returns an error that says where the document is.
func (d Document) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", d, fmt.Errorf(format, args...))
}

// Decode fills value by its JSON tags. As in Kubernetes, case matters, and unknown fields are ignored.
func (d Document) Decode(value any) error {
	return d.decodeError(strictjson.UnmarshalCaseSensitivePreserveInts(d.JSON, value))
}

// DecodeStrict is [Document.Decode], but refuses an unknown or repeated field.
func (d Document) DecodeStrict(value any) error {
	if d.repeatedKey != "" {
		return d.Errorf("duplicate field %q", d.repeatedKey)
	}
	badFields, err := strictjson.UnmarshalStrict(d.JSON, value)
	if err == nil && len(badFields) > 0 {
		err = badFields[0]
	}
	return d.decodeError(err)
}

func (d Document) decodeError(err error) error {
	if err == nil {
		return nil
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return d.Errorf("%w", err)
	}
	subject := mismatch.Field
	if subject == "" {
		subject = "the document"
	}
	found, _, _ := strings.Cut(mismatch.Value, " ")
	if found == "number" && mismatch.Value != found {
		// The decoder gives the number only if it is of the wrong sort, as 1.5 is for a count.
		return d.Errorf("%s must be %s, not %s", subject, expectedShape(mismatch.Type), strings.TrimPrefix(mismatch.Value, "number "))
	}
	hint := ""
	if mismatch.Type.Kind() == reflect.String && (found == "number" || found == "bool") {
		hint = ": put it in quotes"
	}
	return d.Errorf("%s must be %s, not %s%s", subject, expectedShape(mismatch.Type), foundShape(found), hint)
}

func foundShape(jsonType string) string {
	switch jsonType {
	case "object":
		return "a mapping"
	case "array":
		return "a list"
	case "string":
		return "text"
	case "bool":
		return "true or false"
	default:
		return "a number"
	}
}

func expectedShape(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "a mapping"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}
