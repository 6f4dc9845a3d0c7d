package analysis

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/compare"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/traffic"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

// The arguments that default to the target's.
const (
	argNamespace = "namespace"
	argName      = "name"
	argRevision  = "revision"
	argNewHash   = "new-hash"
	argOldHash   = "old-hash"
	argNewPods   = "new-pods"
	argOldPods   = "old-pods"
)

// argument is a declared argument with its value.
type argument struct {
	template.Arg
	// value is nil for a Secret that has not been read yet, and for a default that the target gives.
	value *string
	// supplied is true for an argument that --arg set.
	supplied bool
}

func (a argument) needsSecret() bool { return a.Secret() != nil && !a.supplied }

// usesTemplateValue reports whether the value is the one that is written in the template.
func (a argument) usesTemplateValue() bool { return a.Value != nil && a.Secret() == nil && !a.supplied }

// targetValue returns what an argument of this name defaults to, or "" if it has no default.
func (p *Plan) targetValue(name string, subject verdict.Subject) string {
	namespaces := p.env.targetNamespaces()
	oneTarget := len(p.env.Targets) == 1
	switch {
	case name == argNamespace && len(namespaces) == 1:
		return namespaces[0]
	case name == argName && oneTarget:
		return p.env.Targets[0].Name
	case name == argRevision && oneTarget:
		return subject.Revision
	case p.options.NewPods != "":
		return map[string]string{argNamespace: p.env.Namespace, argNewPods: p.options.NewPods, argOldPods: p.options.OldPods}[name]
	case oneTarget && len(subject.Workloads) == 1:
		return versionValue(name, subject.Workloads[0])
	default:
		return ""
	}
}

// versionValue gives a first revision old values that match no pod, so that a query for them has no data.
func versionValue(name string, w verdict.Workload) string {
	switch {
	case name == argNewHash:
		return w.New.Hash
	case name == argNewPods && (!w.PodsUnread || w.New.ReplicaSet != ""):
		return compare.Pattern(w.New)
	case (name == argOldHash || name == argOldPods) && w.First:
		return traffic.NoPod
	case name == argOldHash:
		return w.Old.Hash
	case name == argOldPods && (!w.PodsUnread || w.Old.ReplicaSet != ""):
		return compare.Pattern(w.Old)
	default:
		return ""
	}
}

func (p *Plan) parseSupplied() (map[string]string, error) {
	supplied := map[string]string{}
	for i, pair := range p.options.Args {
		name, value, found := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		if !found || name == "" {
			// The text is not quoted, as it may be a secret that lost its name.
			return nil, fmt.Errorf("--arg must be written NAME=VALUE, and number %d is not", i+1)
		}
		p.redactor.AddVariable(name, value)
		if earlier, repeated := supplied[name]; repeated && earlier != value {
			return nil, fmt.Errorf("--arg %s is given twice, with different values", name)
		}
		supplied[name] = value
	}
	return supplied, nil
}

// defaultArguments returns the values that stand in where --arg gives none.
func (p *Plan) defaultArguments() map[string]string {
	defaults := map[string]string{}
	for _, pair := range p.options.DefaultArgs {
		name, value, _ := strings.Cut(pair, "=")
		p.redactor.AddVariable(name, value)
		defaults[strings.TrimSpace(name)] = value
	}
	return defaults
}

// bindArguments gives each declared argument its value from --arg or the template, and checks that the
// others can get one from a Secret or the target.
func (p *Plan) bindArguments(supplied map[string]string) error {
	var declared []string
	var missing []argument
	values := p.defaultArguments()
	maps.Copy(values, supplied)
	for _, arg := range p.set.Args {
		declared = append(declared, arg.Name)
		bound := argument{Arg: arg, value: arg.Value}
		if value, given := values[arg.Name]; given {
			bound.value = &value
			bound.supplied = true
		}
		switch {
		case bound.needsSecret():
		case arg.Secret() != nil && p.inCluster():
			return bound.Errorf("comes from Secret %s, and --arg would write it into the AnalysisRun for all to read",
				arg.Secret().Name)
		case arg.Secret() != nil:
			p.redactor.Add(*bound.value)
		case bound.value != nil:
			p.redactor.AddVariable(arg.Name, *bound.value)
		case p.targetValue(arg.Name, exampleTarget) == "":
			missing = append(missing, bound)
		}
		p.args = append(p.args, bound)
	}
	for _, name := range slices.Sorted(maps.Keys(supplied)) {
		if !slices.Contains(declared, name) {
			return unknownArgument(name, declared, p.options.Templates)
		}
	}
	if err := checkDefaultsSpelling(values, supplied, declared); err != nil {
		return err
	}
	if len(missing) > 0 {
		return p.missingArguments(missing)
	}
	return nil
}

// checkDefaultsSpelling refuses a default that nearly names an argument, which would otherwise keep a value that
// nobody meant. Any other undeclared one is for the templates of other teams.
func checkDefaultsSpelling(values, supplied map[string]string, declared []string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if slices.Contains(declared, name) {
			continue
		}
		for _, meant := range declared {
			if _, isSupplied := supplied[meant]; !isSupplied && isNearMiss(name, meant) {
				return fmt.Errorf("arg %q is not an argument of the templates; did you mean %s? "+
					"`rollout-gate config` shows the file or variable that sets it", name, meant)
			}
		}
	}
	return nil
}

// isNearMiss reports whether two names differ by one letter at most, apart from case and punctuation. Names that
// differ in a number or in a letter that stands alone, as p95 and p99 or zone-a and zone-b do, are both meant.
func isNearMiss(a, b string) bool {
	lettersOfA, labelsOfA := splitName(a)
	lettersOfB, labelsOfB := splitName(b)
	return labelsOfA == labelsOfB && suggest.Distance(lettersOfA, lettersOfB) <= 1
}

// splitName returns the letters of a name's words, and apart from them its digits and its letters that stand alone.
func splitName(name string) (letters, labels string) {
	name = strings.ToLower(name)
	for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return !unicode.IsLetter(c) }) {
		if len(word) > 1 {
			letters += word
		} else {
			labels += word
		}
	}
	digits := strings.FieldsFunc(name, func(c rune) bool { return !unicode.IsDigit(c) })
	return letters, labels + strings.Join(digits, "")
}

func unknownArgument(name string, declared, sources []string) error {
	known := "there are none"
	if len(declared) > 0 {
		known = "the arguments are " + strings.Join(declared, ", ")
	}
	return fmt.Errorf("--arg %s is not an argument of %s; %s", name, strings.Join(sources, " or "), known)
}

func (p *Plan) missingArguments(missing []argument) error {
	first := missing[0]
	message := "has no value"
	if metric := p.set.FirstUser(first.Name); metric != "" {
		message = fmt.Sprintf("is used by metric %q, and has no value", metric)
	}
	switch first.Name {
	case argNamespace:
		message += " (it has a default only when the targets share one namespace)"
	case argName, argRevision, argNewHash, argOldHash, argNewPods, argOldPods:
		message += " (it has a default only when there is exactly one target)"
	}
	var flags []string
	for _, arg := range missing {
		flags = append(flags, "--arg "+arg.Name+"=VALUE")
	}
	return first.Errorf("%s: add %s", message, strings.Join(flags, " "))
}

// checkNamespace refuses a query that would measure another namespace than the one that was deployed to,
// unless the user names that namespace with --arg.
func (p *Plan) checkNamespace() error {
	namespaces := p.env.targetNamespaces()
	index := slices.IndexFunc(p.args, func(a argument) bool { return a.Name == argNamespace })
	metric := p.set.FirstUser(argNamespace)
	if len(namespaces) == 0 || index < 0 || metric == "" {
		return nil
	}
	arg := p.args[index]
	switch {
	case arg.supplied && strings.TrimSpace(*arg.value) == "":
		return fmt.Errorf("--arg namespace is empty, so metric %q would not measure namespace %s", metric, namespaces[0])
	case arg.usesTemplateValue() && !slices.Contains(namespaces, *arg.value):
		return arg.Errorf("is %q in the template, so metric %q would not measure the targets, which are in %s: "+
			"add --arg namespace=%s, or --arg namespace=%s if that is what you mean",
			*arg.value, metric, strings.Join(namespaces, " and "), namespaces[0], *arg.value)
	default:
		return nil
	}
}

// overriddenDefaults warns of a template's own name or revision that is used in place of the target's.
// It is no error, because a Service or a metric's label is often named differently from the workload.
func (p *Plan) overriddenDefaults(subject verdict.Subject) []string {
	var warnings []string
	for _, arg := range p.args {
		ofTarget := p.targetValue(arg.Name, subject)
		if ofTarget != "" && arg.usesTemplateValue() && *arg.value != ofTarget && p.set.FirstUser(arg.Name) != "" {
			warning := arg.Errorf("keeps the template's value %q, though the target's is %q; --arg overrides it",
				*arg.value, ofTarget)
			warnings = append(warnings, warning.Error())
		}
	}
	return warnings
}

func (p *Plan) readSecrets(ctx context.Context) error {
	for i, arg := range p.args {
		if !arg.needsSecret() {
			continue
		}
		value, err := p.readSecret(ctx, arg.Secret())
		switch {
		case err == nil:
			p.redactor.Add(value)
		case !p.inCluster():
			return arg.Errorf("comes from a Secret: %w; --arg %s=VALUE can stand in for it", err, arg.Name)
		case kube.ClassOf(err) == kube.Forbidden:
			// The controller reads the Secret with its own permissions.
			value = redact.Placeholder
			p.secretUnread = true
			p.warn("only numbers are shown of what the controller measures, since it may quote a secret: %v", err)
		default:
			return arg.Errorf("comes from a Secret: %w", err)
		}
		p.args[i].value = &value
	}
	return nil
}

func (p *Plan) readSecret(ctx context.Context, ref *v1alpha1.SecretKeyRef) (string, error) {
	namespace, err := p.cluster.Namespace()
	if err != nil {
		return "", fmt.Errorf("cannot read Secret %s: %w", ref.Name, err)
	}
	data, err := p.cluster.Secret(ctx, namespace, ref.Name)
	if err != nil {
		return "", err
	}
	value, found := data[ref.Key]
	if !found {
		keys := strings.Join(slices.Sorted(maps.Keys(data)), ", ")
		return "", fmt.Errorf("key %q is not in Secret %s/%s, which has: %s", ref.Key, namespace, ref.Name, keys)
	}
	return string(value), nil
}

// values returns each argument with its value, secret or not.
func (p *Plan) values(subject verdict.Subject) ([]v1alpha1.Argument, error) {
	values := make([]v1alpha1.Argument, len(p.args))
	for i, arg := range p.args {
		values[i] = v1alpha1.Argument{Name: arg.Name, Value: arg.value}
		if arg.value != nil {
			continue
		}
		value := p.targetValue(arg.Name, subject)
		if value == "" {
			return nil, arg.Errorf("has no value, and the target has none to give: add --arg %s=VALUE", arg.Name)
		}
		values[i].Value = &value
	}
	return values, nil
}
