package target

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// checkRules refuses a rule whose kind or group is misspelled. Its objects would be left out, or judged without it.
func (r *resolver) checkRules(ctx context.Context, q *Request, candidates []candidate) error {
	var found []schema.GroupKind
	for _, c := range candidates {
		kind := groupKindOf(c.api)
		if (c.skip == "" || c.skip == skipNoConditions) && !slices.Contains(found, kind) {
			found = append(found, kind)
		}
	}
	for _, rule := range r.Catalog {
		if !isFromRule(rule) {
			continue
		}
		own := groupKindOf(rule.APIResource)
		lookalikes := slices.DeleteFunc(slices.Clone(found), func(kind schema.GroupKind) bool {
			return kind == own || !similarWords(own.Kind, kind.Kind)
		})
		// A bare selector finds nothing of a misspelled kind, so every rule is checked for it.
		if len(lookalikes) == 0 && !q.listAll {
			continue
		}
		if err := r.checkRule(ctx, rule, lookalikes); err != nil {
			return err
		}
	}
	return nil
}

// checkRule is given the kinds among the targets whose names are like the rule's.
func (r *resolver) checkRule(ctx context.Context, rule workload.Kind, lookalikes []schema.GroupKind) error {
	own := groupKindOf(rule.APIResource)
	_, installed, err := r.servedAs(ctx, own, "")
	if err != nil {
		return err
	}
	// A namesake has the rule's kind in another group, and nothing but the conventions to judge it.
	namesake := slices.IndexFunc(lookalikes, func(kind schema.GroupKind) bool {
		return strings.EqualFold(kind.Kind, own.Kind) && !r.Catalog.Has(kind.Group, kind.Kind)
	})
	switch {
	case installed && namesake >= 0:
		r.warn("the rule for %s does not apply to %s", describeKind(own), describeKind(lookalikes[namesake]))
		return nil
	case installed:
		return nil
	case namesake >= 0:
		return unusedRule(own, "did you mean "+describeKind(lookalikes[namesake])+"?")
	}
	if advice := r.checkSpelling(ctx, own); advice != "" {
		return unusedRule(own, advice)
	}
	return nil
}

func unusedRule(kind schema.GroupKind, advice string) error {
	return invalid(result.ReasonInvalidInput,
		"a rule is for %s, which this cluster does not serve, so correct it or remove it; %s", describeKind(kind), advice)
}

// ruleKindRefused ends a bare selector that may not list a kind for which the user wrote a rule.
// Such a kind may own no pods, so nothing else would show that the selector missed something.
func ruleKindRefused(api kube.APIResource, refusal error) error {
	return forbidden("%s has a rule, but the selector cannot be tried on it. "+
		"Grant the permission, or name the types to follow, as in deploy,sts -l app=shop: %v", api.Kind, refusal)
}
