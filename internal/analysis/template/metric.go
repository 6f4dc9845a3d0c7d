package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	placeholders "github.com/argoproj/argo-rollouts/utils/template"

	"github.com/rollout-gate/rollout-gate/internal/analysis/condition"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

// Metric is a checked metric with its arguments filled in. Any of its text may hold a secret.
type Metric struct {
	Name string
	// Origin is the file, or the template in the cluster.
	Origin string
	Spec   v1alpha1.Metric
	// Written and WrittenName still have their placeholders.
	Written     json.RawMessage
	WrittenName string
	// Provider is the provider's key in the template, such as "prometheus".
	Provider   string
	Conditions condition.Pair
	Schedule   Schedule
	Limits     verdict.Limits
	DryRun     bool
	// Retention is how many measurements are kept.
	Retention int
	// Unknown describes a field that this release of Argo's types lacks, if there is one.
	Unknown error
}

// Errorf returns an error that names the file and the metric.
func (m Metric) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: metric %q: %w", m.Origin, m.Name, fmt.Errorf(format, args...))
}

func (w writtenMetric) name() (string, error) {
	var named struct {
		Name string `json:"name"`
	}
	if err := decode(w.json, &named, yamldoc.Document.Decode); err != nil {
		return "", fmt.Errorf("%s: in spec.metrics, %w", w.origin, err)
	}
	if named.Name == "" {
		return "", fmt.Errorf("%s: a metric has no name", w.origin)
	}
	return named.Name, nil
}

func (w writtenMetric) resolve(args []v1alpha1.Argument) (Metric, error) {
	name, err := w.name()
	if err != nil {
		return Metric{}, err
	}
	metric := Metric{Name: name, Origin: w.origin, Written: w.json, WrittenName: name, Retention: DefaultRetention}
	filled, err := fill(w.json, args)
	if err == nil {
		err = metric.read(filled)
	}
	if err != nil {
		return metric, metric.Errorf("%w", err)
	}
	if w.hasConditions() && !metric.Conditions.Given() {
		return metric, metric.Errorf("its conditions are empty once the arguments are filled in, so any result would pass")
	}
	return metric, nil
}

func (w writtenMetric) hasConditions() bool {
	var conditions struct{ SuccessCondition, FailureCondition string }
	_ = json.Unmarshal(w.json, &conditions) // The whole metric has been decoded without an error.
	return conditions.SuccessCondition != "" || conditions.FailureCondition != ""
}

func fill(metric json.RawMessage, args []v1alpha1.Argument) (json.RawMessage, error) {
	filled, err := placeholders.ResolveQuotedArgs(string(metric), args)
	if err == nil && json.Valid([]byte(filled)) {
		return json.RawMessage(filled), nil
	}
	if err == nil {
		return nil, errors.New("an argument's value holds a control character, or is not UTF-8")
	}
	// Argo's errors have no types. Those about an open bracket quote the whole metric.
	placeholder, unknown := strings.CutPrefix(err.Error(), "failed to resolve ")
	if !unknown || strings.Contains(placeholder, `"`) {
		return nil, errors.New("a {{ has no matching }}, or encloses something other than args.NAME")
	}
	return nil, fmt.Errorf("%s names no argument that spec.args declares", placeholder)
}

func (m *Metric) read(filled json.RawMessage) error {
	if err := decode(filled, &m.Spec, yamldoc.Document.Decode); err != nil {
		return err
	}
	if m.Spec.Name == "" {
		return errors.New("its name is empty once the arguments are filled in")
	}
	m.Name = m.Spec.Name
	m.Unknown = decode(filled, new(v1alpha1.Metric), yamldoc.Document.DecodeStrict)
	var err error
	m.Provider, err = providerName(filled, len(m.Spec.Provider.Plugin))
	if err == nil {
		m.Schedule, m.Limits, err = readTiming(m.Spec)
	}
	if err != nil && m.Unknown != nil {
		return fmt.Errorf("%w (%w)", err, m.Unknown) // A misspelled field is the likely cause.
	}
	if err != nil {
		return err
	}
	m.Conditions, err = condition.Parse(m.Spec.SuccessCondition, m.Spec.FailureCondition)
	return err
}

// decode drops the document's location from the error, since the caller names the file and the metric.
func decode(raw json.RawMessage, value any, with func(yamldoc.Document, any) error) error {
	return errors.Unwrap(with(yamldoc.Document{JSON: raw}, value))
}

func providerName(metric json.RawMessage, plugins int) (string, error) {
	var keys struct {
		Provider map[string]any `json:"provider"`
	}
	if err := decode(metric, &keys, yamldoc.Document.Decode); err != nil {
		return "", err
	}
	maps.DeleteFunc(keys.Provider, func(_ string, settings any) bool { return settings == nil })
	names := slices.Sorted(maps.Keys(keys.Provider))
	switch {
	case len(names) == 0:
		return "", errors.New("has no provider")
	case len(names) > 1:
		return "", fmt.Errorf("has more than one provider: %s", strings.Join(names, " and "))
	case names[0] == "plugin" && plugins != 1:
		return "", fmt.Errorf("must name one plugin, not %d", plugins)
	}
	return names[0], nil
}
