package traffic

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Selectors are a template's own metrics.
type Selectors struct {
	// Requests and Errors select counters, and Latency a histogram in seconds. Errors or Latency may be empty.
	Requests Selector
	Errors   Selector
	Latency  Selector
}

// Selector is a metric's name with the text of its label matchers.
type Selector struct {
	Name     string
	Matchers string
}

// ParseSelectors checks a template's queries. They must be plain selectors, since the gate adds the pods and an
// offset to them.
func ParseSelectors(requests, failed, latency string) (*Selectors, error) {
	if requests == "" || failed == "" && latency == "" {
		return nil, errors.New("a comparison needs requests, and errors or latency or both")
	}
	const matcher = `\s*[a-zA-Z_]\w*\s*(?:=|!=|=~|!~)\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*`
	shape := regexp.MustCompile(`^([a-zA-Z_:][\w:]*)\s*(?:\{(` + matcher + `(?:,` + matcher + `)*)?,?\s*\})?$`)
	var selectors Selectors
	for _, field := range []struct {
		name   string
		text   string
		parsed *Selector
	}{{"requests", requests, &selectors.Requests}, {"errors", failed, &selectors.Errors}, {"latency", latency, &selectors.Latency}} {
		if field.text == "" {
			continue
		}
		match := shape.FindStringSubmatch(strings.TrimSpace(field.text))
		if match == nil {
			return nil, fmt.Errorf(`%s must be a metric's name with any label matchers, such as orders_total{result="failed"}, not %q`, field.name, field.text)
		}
		*field.parsed = Selector{Name: match[1], Matchers: strings.TrimSpace(match[2])}
	}
	selectors.Latency.Name = strings.TrimSuffix(selectors.Latency.Name, "_bucket")
	return &selectors, nil
}
