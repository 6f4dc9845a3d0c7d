package analysisrun

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseValue(t *testing.T) {
	for text, want := range map[string]any{
		"0.5": 0.5, "[1,+Inf]": []float64{1, math.Inf(1)}, "[]": []float64{}, "null": nil, "[null]": nil,
		`"ok"`: "ok", "{}": map[string]any{}, `["a"]`: []any{"a"}, "<html>": "<html>",
	} {
		assert.Equal(t, want, parseValue(text), text)
	}
}

func FuzzParseValue(f *testing.F) {
	for _, seed := range []string{"[", "]", "[,]", "[1 2]", "NaN", `{"Columns":null}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if numbers, isList := parseValue(text).([]float64); isList {
			assert.NotNil(t, numbers)
			assert.Equal(t, "[]", text[:1]+text[len(text)-1:])
		}
	})
}
