package analysis

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/secret"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// argument is a declared argument with its value, which is nil while it waits for the subject.
type argument struct {
	template.Arg
	value *string
	// supplied is true for one that --arg set.
	supplied bool
}

// field returns what an argument of this name defaults to, if it is one of the three that do.
func subjectField(s Subject, name string) (string, bool) {
	value, known := map[string]string{"namespace": s.Namespace, "name": s.Name, "revision": s.Revision}[name]
	return value, known
}

func (p *Plan) parseSupplied() (map[string]string, error) {
	supplied := map[string]string{}
	for i, pair := range p.options.Args {
		name, value, found := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !found || name == "" {
			// It is not quoted, as it may be a secret that lost its name.
			return nil, fmt.Errorf("--arg must be written NAME=VALUE, and number %d is not", i+1)
		}
		p.mask.AddNamed(name, value)
		if earlier, repeated := supplied[name]; repeated && earlier != value {
			return nil, fmt.Errorf("--arg %s is given twice, with different values", name)
		}
		supplied[name] = value
	}
	return supplied, nil
}

// bindArguments gives each declared argument its value: from --arg, else the template, else the subject.
func (p *Plan) bindArguments(ctx context.Context, supplied map[string]string) error {
	var declared, missing []string
	for _, arg := range p.set.Args {
		declared = append(declared, arg.Name)
		bound := argument{Arg: arg, value: arg.Value}
		if value, given := supplied[arg.Name]; given {
			bound.value, bound.supplied = &value, true
		}
		if _, fromSubject := subjectField(Subject{}, arg.Name); bound.value == nil && arg.Secret() == nil && (!fromSubject || !p.env.HasTarget) {
			missing = append(missing, arg.Name)
		}
		p.args = append(p.args, bound)
	}
	for _, name := range slices.Sorted(maps.Keys(supplied)) {
		if !slices.Contains(declared, name) {
			return unknownArgument(name, declared, p.options.Templates)
		}
	}
	if len(missing) > 0 {
		return p.missingArguments(missing)
	}
	for i := range p.args {
		if err := p.bindSecret(ctx, &p.args[i]); err != nil {
			return fmt.Errorf("%s: argument %q: %w", p.args[i].Origin, p.args[i].Name, err)
		}
	}
	return nil
}

func unknownArgument(name string, declared, sources []string) error {
	known := "there are none"
	if len(declared) > 0 {
		known = "the arguments are " + strings.Join(declared, ", ")
	}
	return fmt.Errorf("--arg %s is not an argument of %s; %s", name, strings.Join(sources, " or "), known)
}

func (p *Plan) missingArguments(names []string) error {
	first := p.args[slices.IndexFunc(p.args, func(a argument) bool { return a.Name == names[0] })]
	user, hint := "", ""
	if metric := p.set.FirstUser(first.Name); metric != "" {
		user = fmt.Sprintf(", which metric %q uses,", metric)
	}
	if _, fromSubject := subjectField(Subject{}, first.Name); fromSubject {
		hint = " (it has a default only when there is exactly one target)"
	}
	return fmt.Errorf("%s: argument %q%s has no value%s: add --arg %s=VALUE", first.Origin, first.Name, user, hint, strings.Join(names, "=VALUE --arg "))
}

func (p *Plan) bindSecret(ctx context.Context, arg *argument) error {
	ref := arg.Secret()
	switch {
	case ref == nil && arg.value != nil:
		p.mask.AddNamed(arg.Name, *arg.value)
		return nil
	case ref == nil:
		return nil
	case arg.supplied && p.inCluster():
		return fmt.Errorf("comes from Secret %s, and --arg would write it into the AnalysisRun for all to read", ref.Name)
	case arg.supplied:
		p.mask.Add(*arg.value)
		return nil
	}
	value, err := p.readSecret(ctx, ref)
	if p.inCluster() && kube.ClassOf(err) == kube.Forbidden {
		// The controller reads it with its own rights. Not knowing the value, the gate cannot mask it.
		p.blind = true
		p.warn("only numbers are shown of what the controller measures, since it may quote a secret: %v", err)
		value, err = secret.Placeholder, nil
	}
	if err != nil && !p.inCluster() {
		return fmt.Errorf("%w; --arg %s=VALUE can stand in for it", err, arg.Name)
	}
	p.mask.Add(value)
	arg.value = &value
	return err
}

func (p *Plan) readSecret(ctx context.Context, ref *v1alpha1.SecretKeyRef) (string, error) {
	namespace, err := p.site.Namespace()
	if err != nil {
		return "", fmt.Errorf("cannot read Secret %s: %w", ref.Name, err)
	}
	data, err := p.site.Secret(ctx, namespace, ref.Name)
	if err != nil {
		return "", err
	}
	value, found := data[ref.Key]
	if !found {
		return "", fmt.Errorf("key %q is not in Secret %s/%s, which has: %s", ref.Key, namespace, ref.Name, strings.Join(slices.Sorted(maps.Keys(data)), ", "))
	}
	return string(value), nil
}

// values returns each argument with its value, secret or not.
func (p *Plan) values(subject Subject) ([]v1alpha1.Argument, error) {
	values := make([]v1alpha1.Argument, len(p.args))
	for i, arg := range p.args {
		values[i] = v1alpha1.Argument{Name: arg.Name, Value: arg.value}
		if arg.value == nil {
			value, _ := subjectField(subject, arg.Name)
			if value == "" {
				return nil, fmt.Errorf("%s: argument %q has no value, and the target has none to give: add --arg %[2]s=VALUE", arg.Origin, arg.Name)
			}
			values[i].Value = &value
		}
	}
	return values, nil
}

// overshadowed warns of a template's own value that keeps the subject's from being used.
func (p *Plan) overshadowed(subject Subject) []string {
	var warnings []string
	for _, arg := range p.args {
		if value, _ := subjectField(subject, arg.Name); value != "" && !arg.supplied && arg.Value != nil && *arg.Value != value {
			warnings = append(warnings, fmt.Sprintf("%s: argument %q keeps the template's value %q, though the target's is %q; --arg overrides it",
				arg.Origin, arg.Name, *arg.Value, value))
		}
	}
	return warnings
}
