package target

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// podSpecPaths returns where a kind's spec holds pod specs. A path leads through every member of a list.
// These must be the places whose images the kind's reader reports, or the two could never agree.
func podSpecPaths(kind schema.GroupKind) []string {
	switch strings.ToLower(kind.String()) {
	case "pod", "revision.serving.knative.dev":
		return []string{""}
	case "workload.kueue.x-k8s.io":
		return []string{"podSets.template.spec"}
	case "stormservice.orchestration.aibrix.ai":
		return []string{"template.spec.roles.template.spec"}
	case "rayclusterfleet.orchestration.aibrix.ai":
		return []string{"template.spec.headGroupSpec.template.spec", "template.spec.workerGroupSpecs.template.spec"}
	case "manifestwork.work.open-cluster-management.io":
		return []string{"workload.manifests.spec.template.spec"}
	case "manifestworkreplicaset.work.open-cluster-management.io":
		return []string{"manifestWorkTemplate.workload.manifests.spec.template.spec"}
	default:
		return []string{"template.spec"}
	}
}

// expectedImages returns the images in a manifest's pod templates that the live object must have.
func expectedImages(kind schema.GroupKind, spec any) []string {
	var images []string
	for _, path := range podSpecPaths(kind) {
		for _, pod := range valuesAt(spec, path) {
			for _, value := range slices.Concat(valuesAt(pod, "containers.image"), valuesAt(pod, "initContainers.image")) {
				if image, isText := value.(string); isText && namesAVersion(image) {
					images = append(images, image)
				}
			}
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// valuesAt returns what decoded JSON holds at a dotted path.
func valuesAt(value any, path string) []any {
	if path == "" {
		return []any{value}
	}
	switch value := value.(type) {
	case map[string]any:
		field, rest, _ := strings.Cut(path, ".")
		return valuesAt(value[field], rest)
	case []any:
		var values []any
		for _, member := range value {
			values = append(values, valuesAt(member, path)...)
		}
		return values
	default:
		return nil
	}
}

// imagePattern matches an image reference and captures its tag and digest. No template syntax fits it: ${TAG},
// $(tag), {{ .tag }}, <tag>, %TAG% or ko://. A host has a dot or a port, so REGISTRY/web does not fit either.
var imagePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		host       = `(?:[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)+(?::\d+)?|(?:[a-zA-Z0-9-]+|\[[0-9a-fA-F:]+\]):\d+)`
		component  = `[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?`
		repository = component + `(?:/` + component + `)*`
	)
	return regexp.MustCompile(`^(?:` + host + `/)?` + repository + `(?::(\w[\w.-]*))?(?:@(\w+:[0-9a-f]+))?$`)
})

// placeholderPattern matches the valid tags that scripts replace with sed, such as __tag__ and IMAGE_TAG.
var placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`__\w+__|^[A-Z_-]*(?:TAG|VERSION|SHA|COMMIT|BUILD|REPLACE|CHANGE)[A-Z_-]*$|(?i:placeholder)`)
})

// namesAVersion reports whether an image has a tag or a digest, and no placeholder that a later step fills in.
func namesAVersion(image string) bool {
	match := imagePattern().FindStringSubmatch(image)
	if match == nil {
		return false
	}
	tag, digest := match[1], match[2]
	return digest != "" || tag != "" && !placeholderPattern().MatchString(tag)
}

// workloadRef names a workload in the same namespace.
type workloadRef struct {
	kind string
	name string
}

// templateOwner returns the target of a Flagger Canary or the workloadRef of an Argo Rollout, or the zero value.
func templateOwner(spec any) workloadRef {
	for _, value := range slices.Concat(valuesAt(spec, "targetRef"), valuesAt(spec, "workloadRef")) {
		fields, _ := value.(map[string]any)
		kind, _ := fields["kind"].(string)
		if name, _ := fields["name"].(string); name != "" {
			return workloadRef{kind: kind, name: name}
		}
	}
	return workloadRef{}
}

// shareImages makes an object that runs another's template expect that template's images. It would otherwise
// settle on the old revision while the manifest is still on its way.
func shareImages(declared []declaration, candidates []candidate) {
	for i, user := range declared {
		if user.templateOwner == (workloadRef{}) {
			continue
		}
		for j, owner := range declared {
			if user.templateOwner == (workloadRef{kind: owner.Kind, name: owner.name}) && candidates[i].namespace == candidates[j].namespace {
				candidates[i].images = owner.images
			}
		}
	}
}
