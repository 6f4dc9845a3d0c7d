package condition

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseRefusesWhatCanNeverBeEvaluated(t *testing.T) {
	for source, want := range map[string]string{
		"result[0] <":        "unexpected token EOF",
		"reslt[0] < 1":       "unknown name reslt",
		"asFlot(result) > 1": "unknown name asFlot",
		"1 + 2":              "expected bool",
		"result = 1":         "unexpected token",
		"isNaN()":            "not enough arguments",
	} {
		_, err := Parse("", source)
		assert.ErrorContains(t, err, "failureCondition `"+source+"` is not a valid condition", source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestParseTakesWhatArgoDoes(t *testing.T) {
	for _, source := range []string{
		"result", "result.ok", "result.a.b[0] == 'x'", "all(result, # < 1)", "all(result, {# < 1})", "default(result, 0) < 1",
		"isNaN(result[0]) || !isInf(result[0])", "asInt(result) in 1..3", "result matches '^ok'", "mean(result) < max(result)",
		"let x = result[0]; x < 1", "len(filter(result, # > 1)) == 0", "result?.a ?? true", "result[0] < 1\n",
	} {
		_, err := Parse(source, "")
		assert.NoError(t, err, source)
	}
}

func TestNoData(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		failure string
		value   any
		want    bool
	}{
		{"result[0] > 1", []float64{}, true},
		{"any(result, # > 1)", []float64{}, true},
		{"", []float64{}, true},
		{"len(result) > 0", []float64{}, false},
		{"isNaN(result[0])", []float64{}, true},
		{"result > 1", nan, true},
		{"result[0] > 1", []float64{nan}, true},
		{"len(result) == 0 || result[0] > 1", []float64{nan}, true},
		{"isNaN(result[0]) || result[0] > 1", []float64{nan}, false},
		{"asFloat(result) > 1", "NaN", true},
		{"result > 1", math.Inf(1), false},
		{"result > 1", 0.0, false},
		{"result > 1", nil, true},
		{"default(result, 0) > 1", nil, false},
		{"isNil(result)", nil, false},
		{"result == nil", nil, false},
		{"(result ?? 0) > 1", nil, false},
		{`result == "len"`, "", true},
		{`result != ""`, "", false},
		{"result != []", []any{}, false},
		{"result.length > 1", map[string]any{}, true},
		{"result", false, false},

		// A gap counts only where it could change the verdict.
		{"result[0] > 1", []float64{nan, 0}, true},
		{"result[0] > 1", []float64{0, nan}, false},
		{"any(result, # > 1)", []float64{0, nan}, true},
		{"any(result, # > 1)", []float64{2, nan}, false},
		{"!all(result, # > 0 && # < 1)", []float64{0.5, nan}, true},
	} {
		pair, err := Parse("", c.failure)
		require.NoError(t, err)
		assert.Equal(t, c.want, pair.NoData(c.value), "%s with %#v", c.failure, c.value)
	}
}

func TestComparingAListWithANumberGetsAHint(t *testing.T) {
	pair, err := Parse("result < 0.05", "")
	require.NoError(t, err)
	_, err = pair.Judge([]float64{0.01})
	assert.ErrorContains(t, err, "write result[0]")
}

func TestIsTypeError(t *testing.T) {
	document := map[string]any{"text": "0.5", "null": nil}
	for _, c := range []struct {
		condition string
		value     any
		want      bool
	}{
		{"result < 1", []float64{0}, true},
		{"result != nil && result < 1", []float64{0}, true},
		{"result[0] < 1", 0.0, true},
		{"result[0]", []float64{0}, true},
		{"all(result, # < 1)", 0.0, true},
		{"len(result) > 0", 0.0, true},
		{"isNaN(result)", []float64{0}, true},
		{"result.ok", 1.0, true},
		{"result > 0.9", "0.95", true},
		{"result.text < 1", document, true},
		{"result.null < 1", document, false},
		{"result.absent", document, false},
		{"result.absent.deeper == 1", document, false},
		{"result[1] < 1", []float64{0}, false},
		{"len(result) >= 0 && result[0] < 1", []float64{}, false},
		{"asInt(result) == 2", "starting", false},
	} {
		pair, err := Parse(c.condition, "")
		require.NoError(t, err, c.condition)
		_, err = pair.Judge(c.value)
		require.Error(t, err, c.condition)
		assert.Equal(t, c.want, IsTypeError(err.Error()), err.Error())
	}
}
