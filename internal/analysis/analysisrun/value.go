package analysisrun

import (
	"encoding/json"
	"strconv"
	"strings"
)

// HoldsText reports whether a measurement's value is more than numbers, a boolean or nothing.
func HoldsText(value string) bool {
	switch parseValue(value).(type) {
	case nil, bool, float64, []float64:
		return false
	default:
		return value != ""
	}
}

// parseValue recovers a result from the text that the controller wrote for it.
func parseValue(text string) any {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	if numbers, ok := parseNumbers(text); ok {
		return numbers
	}
	switch text {
	case "[null]", `{"Columns":null}`, `{"Columns":[]}`: // These are Datadog's empty results.
		return nil
	}
	var document any
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		return text
	}
	return document
}

func parseNumbers(text string) ([]float64, bool) {
	if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
		return nil, false
	}
	numbers := []float64{}
	for field := range strings.FieldsFuncSeq(text[1:len(text)-1], func(r rune) bool { return r == ',' || r == ' ' }) {
		number, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, false
		}
		numbers = append(numbers, number)
	}
	return numbers, true
}
