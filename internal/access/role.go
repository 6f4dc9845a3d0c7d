package access

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Rule is the verbs that are needed on one subject.
type Rule struct {
	// Permission has no verb.
	Permission
	Verbs []string
}

// Rules gathers the verbs of permissions that differ in nothing else, in the order of their first mention.
func Rules(permissions []Permission) []Rule {
	var rules []Rule
	index := map[Permission]int{}
	for _, p := range permissions {
		verb := p.Verb
		p.Verb = ""
		if _, known := index[p]; !known {
			index[p] = len(rules)
			rules = append(rules, Rule{Permission: p})
		}
		rules[index[p]].Verbs = append(rules[index[p]].Verbs, verb)
	}
	return rules
}

// Roles returns the YAML of a Role for each namespace, and of a ClusterRole for what is needed in the whole cluster.
// The documents for a release's destination are commented out, so that they are not applied to the wrong cluster.
func Roles(permissions []Permission) string {
	permissions = slices.Clone(permissions)
	for i := range permissions {
		permissions[i].Optional = false
	}
	var documents []string
	rules := Rules(Normalize(permissions))
	for len(rules) > 0 {
		first := rules[0]
		end := slices.IndexFunc(rules, func(r Rule) bool { return r.Namespace != first.Namespace || r.Destination != first.Destination })
		if end < 0 {
			end = len(rules)
		}
		document := role(rules[:end])
		if first.Destination {
			document = "# For the cluster of --destination-context:\n# " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n# ") + "\n"
		}
		documents = append(documents, document)
		rules = rules[end:]
	}
	return strings.Join(documents, "---\n")
}

func role(rules []Rule) string {
	plain := regexp.MustCompile(`^[a-z][a-z0-9./-]{5,}$|^(apps|batch|pods|jobs|nodes)$`)
	// Short words are quoted, since YAML reads some of them as true, false or null.
	scalar := func(text string) string {
		if plain.MatchString(text) {
			return text
		}
		quoted, _ := json.Marshal(text) // A string always can be.
		return string(quoted)
	}
	var text strings.Builder
	text.WriteString("apiVersion: rbac.authorization.k8s.io/v1\n")
	if namespace := rules[0].Namespace; namespace == "" {
		text.WriteString("kind: ClusterRole\nmetadata:\n  name: rollout-gate\n")
	} else {
		fmt.Fprintf(&text, "kind: Role\nmetadata:\n  name: rollout-gate\n  namespace: %s\n", scalar(namespace))
	}
	text.WriteString("rules:\n")
	for _, rule := range rules {
		fmt.Fprintf(&text, "  - apiGroups: [%s]\n    resources: [%s]\n", scalar(rule.Group), scalar(rule.Resource))
		if rule.Name != "" {
			fmt.Fprintf(&text, "    resourceNames: [%s]\n", scalar(rule.Name))
		}
		fmt.Fprintf(&text, "    verbs: [%s]\n", strings.Join(rule.Verbs, ", "))
	}
	return text.String()
}
