package fleet

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
)

// eachOption visits every field of the gate's options that is not a struct of further options.
func eachOption(prefix string, options reflect.Value, visit func(name string, value reflect.Value)) {
	for field, value := range options.Fields() {
		name := prefix + field.Name
		if value.Kind() == reflect.Struct && !slices.Contains(neutralOptions, name) {
			eachOption(name+".", value, visit)
		} else if field.IsExported() {
			visit(name, value)
		}
	}
}

func TestEveryOptionIsInTheFingerprintUnlessListedAsNeutral(t *testing.T) {
	f := &Fleet{options: Options{Gate: gate.DefaultOptions()}}
	encoded := func() string {
		text, err := json.Marshal(f.settings())
		require.NoError(t, err)
		return string(text)
	}
	var names []string
	eachOption("", reflect.ValueOf(&f.options.Gate).Elem(), func(name string, value reflect.Value) {
		names = append(names, name)
		if slices.Contains(neutralOptions, name) {
			return
		}
		before := encoded()
		switch value.Kind() {
		case reflect.Bool:
			value.SetBool(!value.Bool())
		case reflect.String:
			value.SetString("other")
		case reflect.Int, reflect.Int64:
			value.SetInt(value.Int() + 1)
		case reflect.Slice:
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		case reflect.Pointer:
			value.Set(reflect.New(value.Type().Elem()))
		default:
			require.FailNow(t, "an option of this type cannot be digested; list it as neutral if it is no check", name)
		}
		require.NotEqual(t, before, encoded(), name)
	})
	require.Subset(t, names, neutralOptions)
}

// Renaming an option changes the fingerprints that users have stored, and their fleets would start over.
func TestTheSettingsKeepTheirStoredNames(t *testing.T) {
	f := &Fleet{options: Options{Gate: gate.DefaultOptions()}}
	f.options.Gate.Targets.Args = []string{"deploy/web"}
	f.options.Gate.Policy.ExpectImages = []string{"web:2"}
	f.options.Gate.Analysis.During = true
	f.options.Gate.RuleFiles = []string{}
	text, err := json.Marshal(f.settings())
	require.NoError(t, err)
	require.JSONEq(t, `{"namespace": "", "stdin": null,
		"Targets.Args": ["deploy/web"], "Policy.ExpectImages": ["web:2"], "Analysis.During": true}`, string(text))
}
