package cli

import (
	"encoding/json"
	"io"

	"github.com/spf13/pflag"
)

// jsonSchema is the part of JSON Schema that describes a settings file.
type jsonSchema struct {
	Schema      string   `json:"$schema,omitempty"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Type        []string `json:"type,omitempty"`
	Enum        []string `json:"enum,omitempty"`
	Pattern     string   `json:"pattern,omitempty"`
	Minimum     *int     `json:"minimum,omitempty"`

	Items *jsonSchema `json:"items,omitempty"`
	// AdditionalProperties is false or a schema.
	AdditionalProperties any                   `json:"additionalProperties,omitempty"`
	Properties           map[string]jsonSchema `json:"properties,omitempty"`
}

const durationPattern = `^([0-9.]+|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`

func writeSettingsSchema(to io.Writer) error {
	schema := jsonSchema{
		Schema:               "http://json-schema.org/draft-07/schema#",
		Title:                program + " settings",
		Description:          "A file for --config. Each key is the name of a flag.",
		Type:                 []string{"object", "null"},
		AdditionalProperties: false,
		Properties:           map[string]jsonSchema{schemaKey: {Type: []string{"string"}}},
	}
	fileFlags().VisitAll(func(flag *pflag.Flag) { schema.Properties[flag.Name] = flagSchema(flag) })
	encoder := json.NewEncoder(to)
	encoder.SetIndent("", "  ")
	return encoder.Encode(schema)
}

func flagSchema(flag *pflag.Flag) jsonSchema {
	text := jsonSchema{Type: []string{"string"}}
	help := describeFlag(flag)
	schema := jsonSchema{Description: help.meaning + ".", Type: text.Type, Enum: flag.Annotations[choicesAnnotation]}
	if help.initial != "" {
		schema.Description += " The default is " + help.initial + "."
	}
	switch {
	case flag.Name == argFlag:
		schema.Type = []string{"object", "array", "string"}
		schema.Items = &text
		schema.AdditionalProperties = text
	case isRepeatable(flag):
		schema.Type = []string{"array", "string"}
		schema.Items = &text
	case flag.Value.Type() == "bool":
		schema.Type = []string{"boolean"}
	case flag.Value.Type() == "int":
		schema.Type = []string{"integer"}
	case takesNumber(flag):
		schema.Type = []string{"string", "number"}
		schema.Minimum = new(0)
	}
	if flag.Value.Type() == "duration" {
		schema.Pattern = durationPattern
	}
	return schema
}
