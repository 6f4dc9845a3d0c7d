package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
)

const (
	defaultRetention = 10
	maxRetention     = 10_000
)

// Set is several templates merged into one.
type Set struct {
	Args     []Arg
	Warnings []string

	metrics   []written
	dryRun    []rule
	retention []rule
}

// Arg is a declared argument.
type Arg struct {
	v1alpha1.Argument
	// Origin is the file or the template in the cluster that declares it.
	Origin string
}

// Secret returns the key of a Secret that holds the argument's value, or nil.
func (a Arg) Secret() *v1alpha1.SecretKeyRef {
	if a.ValueFrom == nil {
		return nil
	}
	return a.ValueFrom.SecretKeyRef
}

// written is a metric with its placeholders still in it.
type written struct {
	origin string
	json   json.RawMessage
}

// rule is an entry of dryRun or measurementRetention. As in Argo, it applies to the metrics of every template.
type rule struct {
	where   string
	pattern *regexp.Regexp
	limit   int
}

func merge(templates []*template, warnings []string) (*Set, error) {
	set := &Set{Warnings: warnings}
	for _, t := range templates {
		for _, metric := range t.spec.Metrics {
			set.metrics = append(set.metrics, written{origin: t.origin, json: metric})
		}
		if len(set.metrics) > maxMetrics {
			return nil, fmt.Errorf("%s: more than the limit of %d metrics", t.origin, maxMetrics)
		}
		for _, arg := range t.spec.Args {
			if err := set.declare(Arg{Argument: arg, Origin: t.origin}); err != nil {
				return nil, fmt.Errorf("%s: argument %q %w", t.origin, arg.Name, err)
			}
		}
		if err := set.addRules(t); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// declare merges arguments of one name, of which one at most may bring a value.
func (s *Set) declare(arg Arg) error {
	if ref := arg.Secret(); ref != nil && (ref.Name == "" || ref.Key == "") {
		return errors.New("needs both the name and the key of its secretKeyRef")
	}
	i := slices.IndexFunc(s.Args, func(known Arg) bool { return known.Name == arg.Name })
	switch {
	case i < 0:
		s.Args = append(s.Args, arg)
	case !s.Args[i].hasDefault():
		s.Args[i] = arg
	case arg.hasDefault() && !arg.sameDefault(s.Args[i]):
		return fmt.Errorf("has another value in %s", s.Args[i].Origin)
	}
	return nil
}

func (a Arg) hasDefault() bool { return a.Value != nil || a.Secret() != nil }

func (a Arg) sameDefault(b Arg) bool {
	if a.Secret() != nil || b.Secret() != nil {
		return a.Secret() != nil && b.Secret() != nil && *a.Secret() == *b.Secret()
	}
	return *a.Value == *b.Value
}

func (s *Set) addRules(t *template) error {
	for _, entry := range t.spec.DryRun {
		parsed, err := newRule(t.origin+": dryRun", entry.MetricName, 0)
		if err != nil {
			return err
		}
		s.dryRun = append(s.dryRun, parsed)
	}
	for _, entry := range t.spec.MeasurementRetention {
		parsed, err := newRule(t.origin+": measurementRetention", entry.MetricName, int(entry.Limit))
		if err != nil {
			return err
		}
		s.retention = append(s.retention, parsed)
	}
	return nil
}

func newRule(field, pattern string, limit int) (rule, error) {
	where := fmt.Sprintf("%s %q", field, pattern)
	compiled, err := regexp.Compile(pattern)
	switch {
	case pattern == "": // It would match every metric.
		return rule{}, fmt.Errorf("%s has an entry with no metricName", field)
	case err != nil:
		return rule{}, fmt.Errorf("%s: %w", where, err)
	case limit > maxRetention:
		return rule{}, fmt.Errorf("%s: the limit can be %d at most", where, maxRetention)
	case limit <= 0:
		limit = defaultRetention
	}
	return rule{where: where, pattern: compiled, limit: limit}, nil
}

func (r rule) apply(metrics []Metric, change func(*Metric)) error {
	matched := false
	for i := range metrics {
		if r.pattern.MatchString(metrics[i].Name) {
			change(&metrics[i])
			matched = true
		}
	}
	if !matched {
		return fmt.Errorf("%s matches no metric", r.where)
	}
	return nil
}

// Resolve fills in the arguments, which must all have values, and checks each metric.
func (s *Set) Resolve(args []v1alpha1.Argument) ([]Metric, error) {
	metrics := make([]Metric, 0, len(s.metrics))
	for _, source := range s.metrics {
		metric, err := source.resolve(args)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(metrics, func(known Metric) bool { return known.Name == metric.Name }); i >= 0 {
			return nil, metric.Errorf("%s already has a metric of this name", metrics[i].Origin)
		}
		metrics = append(metrics, metric)
	}
	for _, rule := range s.dryRun {
		if err := rule.apply(metrics, func(m *Metric) { m.DryRun = true }); err != nil {
			return nil, err
		}
	}
	for _, rule := range s.retention {
		if err := rule.apply(metrics, func(m *Metric) { m.Retention = rule.limit }); err != nil {
			return nil, err
		}
	}
	return metrics, nil
}

// FirstUser returns the name of the first metric that uses an argument, or "".
func (s *Set) FirstUser(arg string) string {
	placeholder := regexp.MustCompile(`\{\{\s*args\.` + regexp.QuoteMeta(arg) + `\s*\}\}`)
	for _, metric := range s.metrics {
		if placeholder.Match(metric.json) {
			name, _ := metric.name() // Resolve reports a bad one.
			return name
		}
	}
	return ""
}
