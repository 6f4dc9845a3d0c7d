// Package rules reads the files in which users say how a kind reports its rollout, and makes readers of them.
package rules

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

const (
	formatVersion = 1
	maxRules      = 1000
)

// Rule holds one kind's expressions. Only Complete is required.
type Rule struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`

	Fresh    string `json:"fresh,omitempty"`
	Failed   string `json:"failed,omitempty"`
	Complete string `json:"complete"`
	Paused   string `json:"paused,omitempty"`
	Progress string `json:"progress,omitempty"`
	Message  string `json:"message,omitempty"`
	Revision string `json:"revision,omitempty"`
}

// Set holds at most one rule for each kind.
type Set []Rule

type file struct {
	Version *int   `json:"version"`
	Rules   []Rule `json:"rules"`
}

// Load reads rules files and checks every expression in them.
func Load(files []string) (Set, error) {
	return LoadFrom(files, yamldoc.ReadFile)
}

// LoadFrom is [Load] for files that the caller reads.
func LoadFrom(files []string, read func(name string) ([]yamldoc.Document, error)) (Set, error) {
	loader := loader{places: map[string]string{}}
	for _, path := range files {
		documents, err := read(path)
		if err != nil {
			return nil, err
		}
		if len(documents) == 0 {
			return nil, fmt.Errorf("%s: the file is empty", path)
		}
		for _, document := range documents {
			if err := loader.add(document); err != nil {
				return nil, err
			}
		}
	}
	return loader.set, nil
}

type loader struct {
	set Set
	// places says where each kind's rule was found.
	places map[string]string
}

func (l *loader) add(document yamldoc.Document) error {
	// The version comes first, since a later one may have fields that this one would refuse.
	var head struct {
		Version *int `json:"version"`
	}
	if err := document.Decode(&head); err != nil {
		return err
	}
	if head.Version != nil && *head.Version != formatVersion {
		return document.Errorf("version %d is not known to this release, which reads version %d", *head.Version, formatVersion)
	}
	var content file
	if err := document.DecodeStrict(&content); err != nil {
		return err
	}
	switch {
	case len(content.Rules) == 0:
		return document.Errorf(`it has no "rules"`)
	case len(l.set)+len(content.Rules) > maxRules:
		return document.Errorf("more than the limit of %d rules", maxRules)
	}
	for i, rule := range content.Rules {
		place := fmt.Sprintf("%s: rule %d (%s)", document, i+1, rule.name())
		if _, err := rule.compile(); err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
		if earlier, taken := l.places[rule.name()]; taken {
			return fmt.Errorf("%s: this kind already has a rule: %s", place, earlier)
		}
		l.places[rule.name()] = place
		l.set = append(l.set, rule)
	}
	return nil
}

// Kinds returns a kind for each rule, with only its group, name and reader set.
func (s Set) Kinds() ([]workload.Kind, error) {
	kinds := make([]workload.Kind, 0, len(s))
	for _, rule := range s {
		reader, err := rule.compile()
		if err != nil {
			return nil, fmt.Errorf("the rule for %s: %w", rule.name(), err)
		}
		kinds = append(kinds, workload.Kind{
			APIResource: kube.APIResource{Resource: kube.Resource{Group: rule.Group}, Kind: rule.Kind}, Read: reader.read,
		})
	}
	return kinds, nil
}

func (r Rule) name() string { return strings.Trim(r.Kind+"."+r.Group, ".") }

func (r Rule) check() error {
	isKindName := r.Kind != "" && unicode.IsUpper(rune(r.Kind[0])) &&
		len(validation.IsDNS1035Label(strings.ToLower(r.Kind))) == 0
	switch {
	case r.Kind == "":
		return errors.New("kind is missing")
	case !isKindName:
		return errors.New(`kind must be written as in a manifest, such as "Certificate"`)
	case r.Group == "v1" || r.Group != "" && len(validation.IsDNS1123Subdomain(r.Group)) > 0:
		return errors.New(`group must be an API group with no version, such as "cert-manager.io"; ` +
			"leave it out for a core kind")
	case strings.TrimSpace(r.Complete) == "":
		return errors.New("complete is missing")
	}
	return nil
}
