package target

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// typeName is a type as kubectl takes it: NAME, NAME.GROUP or NAME.VERSION.GROUP, in any case.
type typeName struct {
	written string
	name    string
	// qualifier is all that follows the first dot.
	qualifier string
}

func parseTypeName(written string) (typeName, error) {
	// A final dot stands for the core group, as in "services.v1.".
	lower := strings.ToLower(written)
	if len(validation.IsDNS1123Subdomain(strings.TrimSuffix(lower, "."))) > 0 {
		return typeName{}, fmt.Errorf("%q is not a type, such as deploy, Deployment or deployments.apps", written)
	}
	name, qualifier, _ := strings.Cut(lower, ".")
	return typeName{written: written, name: name, qualifier: qualifier}, nil
}

func (t typeName) matches(api kube.APIResource) bool {
	return slices.Contains(namesOf(api), t.name) && t.allows(api.Group, api.Version)
}

// allows reports whether the qualifier fits. An empty version stands for any.
func (t typeName) allows(group, version string) bool {
	if t.qualifier == "" || t.qualifier == group {
		return true
	}
	wantVersion, wantGroup, found := strings.Cut(t.qualifier, ".")
	versionFits := version == wantVersion || version == "" && strings.HasPrefix(wantVersion, "v")
	if found && wantGroup == group && versionFits {
		return true
	}
	// kubectl accepts a prefix of a group. "apps" is a whole group, so it must not match "apps.kruise.io".
	return t.qualifier != kube.Deployments.Group && strings.HasPrefix(group, t.qualifier)
}

func namesOf(api kube.APIResource) []string {
	return append([]string{strings.ToLower(api.Kind), api.Singular, api.Plural}, api.ShortNames...)
}
