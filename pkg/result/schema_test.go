package result_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func compileSchema(t *testing.T) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("../../docs/result.schema.json")
	require.NoError(t, err)
	return schema
}

func validate(t *testing.T, document []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	require.NoError(t, err)
	return compileSchema(t).Validate(value)
}

func TestSchemaDescribesTheTypes(t *testing.T) {
	assertDescribes(t, compileSchema(t), reflect.TypeFor[result.Result](), "result")
}

var jsonTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number", reflect.Bool: "boolean",
	reflect.Slice: "array", reflect.Struct: "object",
}

func assertDescribes(t *testing.T, schema *jsonschema.Schema, typ reflect.Type, path string) {
	if schema.Ref != nil {
		schema = schema.Ref
	}
	if typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	if typ == reflect.TypeFor[time.Time]() {
		typ = reflect.TypeFor[string]()
	}
	require.Equal(t, []string{jsonTypes[typ.Kind()]}, schema.Types.ToStrings(), path)
	assert.Nil(t, schema.Enum, "%s must stay open to new values", path)
	switch typ.Kind() {
	case reflect.Slice:
		assertDescribes(t, schema.Items2020, typ.Elem(), path+"[]")
	case reflect.Struct:
		assertDescribesFields(t, schema, typ, path)
	}
}

func assertDescribesFields(t *testing.T, schema *jsonschema.Schema, typ reflect.Type, path string) {
	var all, required []string
	for _, field := range reflect.VisibleFields(typ) {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || name == "-" {
			continue
		}
		all = append(all, name)
		if option == "" {
			required = append(required, name)
		}
		if property, described := schema.Properties[name]; described {
			assertDescribes(t, property, field.Type, path+"."+name)
		}
	}
	assert.ElementsMatch(t, all, slices.Collect(maps.Keys(schema.Properties)), "the fields of %s", path)
	assert.ElementsMatch(t, required, schema.Required, "the required fields of %s", path)
	assert.Nil(t, schema.AdditionalProperties, "%s must stay open to new fields", path)
}

// The samples stand for files that users have stored. Add to them, but change none.
func TestVersion1ResultsStillOpen(t *testing.T) {
	samples, err := filepath.Glob("testdata/v1-*.json")
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		stored, err := os.ReadFile(sample)
		require.NoError(t, err)
		assert.NoError(t, validate(t, stored), sample)

		var opened result.Result
		require.NoError(t, json.Unmarshal(stored, &opened))
		written, err := json.Marshal(opened)
		require.NoError(t, err)
		assert.JSONEq(t, string(stored), string(written), sample)
	}
}

func TestSchemaTakesAdditionsAndRefusesDamage(t *testing.T) {
	document, err := json.Marshal(result.New(result.Verdict{Outcome: result.Failed}, time.Now(), time.Now()))
	require.NoError(t, err)
	for _, c := range []struct {
		old, replacement string
		valid            bool
	}{
		{`"Failed"`, `"SomeLaterOutcome"`, true},
		{`{`, `{"laterField":{},`, true},
		{`"outcome":"Failed",`, ``, false},
		{`"exitCode":1`, `"exitCode":"1"`, false},
		{`"targets":[]`, `"targets":null`, false},
		{`"targets":[]`, `"targets":[{"name":"web"}]`, false},
		{`"schemaVersion":1`, `"schemaVersion":2`, false},
	} {
		require.Contains(t, string(document), c.old)
		err := validate(t, bytes.Replace(document, []byte(c.old), []byte(c.replacement), 1))
		assert.Equal(t, c.valid, err == nil, "%s as %s: %v", c.old, c.replacement, err)
	}
}
