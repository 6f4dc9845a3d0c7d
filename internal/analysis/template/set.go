package template

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
)

const (
	// DefaultRetention is how many measurements of a metric are kept unless a template says otherwise.
	DefaultRetention = 10
	maxRetention     = 10_000
)

// Set is several templates merged into one.
type Set struct {
	Args     []Arg
	Warnings []string

	metrics   []writtenMetric
	dryRun    []rule
	retention []rule
}

// Arg is a declared argument.
type Arg struct {
	v1alpha1.Argument
	// Origin is the file or the template in the cluster that declares it.
	Origin string
}

// Errorf returns an error that names the file and the argument.
func (a Arg) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: argument %q %w", a.Origin, a.Name, fmt.Errorf(format, args...))
}

// Secret returns the key of a Secret that holds the argument's value, or nil.
func (a Arg) Secret() *v1alpha1.SecretKeyRef {
	if a.ValueFrom == nil {
		return nil
	}
	return a.ValueFrom.SecretKeyRef
}

// writtenMetric is a metric with its placeholders still in it.
type writtenMetric struct {
	origin  string
	sources []string
	json    json.RawMessage
}

// rule is an entry of dryRun or measurementRetention.
type rule struct {
	// where names the rule in an error.
	where   string
	sources []string
	pattern *regexp.Regexp
	limit   int
}

func merge(templates []*template, warnings []string) (*Set, error) {
	set := &Set{Warnings: warnings}
	for _, t := range templates {
		for _, metric := range t.spec.Metrics {
			set.metrics = append(set.metrics, writtenMetric{origin: t.origin, sources: t.sources, json: metric})
		}
		if len(set.metrics) > maxMetrics {
			return nil, fmt.Errorf("%s: more than the limit of %d metrics", t.origin, maxMetrics)
		}
		for _, arg := range t.spec.Args {
			if err := set.declare(Arg{Argument: arg, Origin: t.origin}); err != nil {
				return nil, err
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
		return arg.Errorf("needs both the name and the key of its secretKeyRef")
	}
	i := slices.IndexFunc(s.Args, func(known Arg) bool { return known.Name == arg.Name })
	switch {
	case i < 0:
		s.Args = append(s.Args, arg)
	case !s.Args[i].hasDefault():
		s.Args[i] = arg
	case arg.hasDefault() && !arg.sameDefault(s.Args[i]):
		return arg.Errorf("has another value in %s", s.Args[i].Origin)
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
		parsed.sources = t.sources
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
		limit = DefaultRetention
	}
	return rule{where: where, pattern: compiled, limit: limit}, nil
}

// applyDryRun marks the metrics that do not count. Argo Rollouts applies a dryRun to every template of a run, so
// one team's `.*` would switch off another's checks. Here it reaches only the metrics of its own --analysis.
// A metric that several of those share counts unless each of them makes it a dry run.
func (s *Set) applyDryRun(metrics []Metric) error {
	dryIn := make([][]string, len(metrics))
	for _, rule := range s.dryRun {
		matched := false
		for i, metric := range metrics {
			sameSource := slices.ContainsFunc(s.metrics[i].sources, func(source string) bool {
				return slices.Contains(rule.sources, source)
			})
			if sameSource && rule.pattern.MatchString(metric.Name) {
				dryIn[i] = append(dryIn[i], rule.sources...)
				matched = true
			}
		}
		if !matched {
			return fmt.Errorf("%s matches no metric of its own --analysis", rule.where)
		}
	}
	for i := range metrics {
		metrics[i].DryRun = !slices.ContainsFunc(s.metrics[i].sources, func(source string) bool {
			return !slices.Contains(dryIn[i], source)
		})
	}
	return nil
}

func (s *Set) applyRetention(metrics []Metric) error {
	for _, rule := range s.retention {
		matched := false
		for i := range metrics {
			if rule.pattern.MatchString(metrics[i].Name) {
				metrics[i].Retention = rule.limit
				matched = true
			}
		}
		if !matched {
			return fmt.Errorf("%s matches no metric", rule.where)
		}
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
	if err := s.applyDryRun(metrics); err != nil {
		return nil, err
	}
	if err := s.applyRetention(metrics); err != nil {
		return nil, err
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
