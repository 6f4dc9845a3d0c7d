package ocm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/rollout-gate/rollout-gate/internal/kinds/conventions"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

var (
	builtinWorkloads = []string{
		"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "Pod",
	}
	// configurationGroups and configurationKinds are common custom resources that run nothing.
	configurationGroups = []string{"networking.istio.io", "security.istio.io", "telemetry.istio.io"}
	configurationKinds  = []string{"ServiceMonitor", "PodMonitor", "PrometheusRule"}
)

// workSpec is the spec of a ManifestWork, or the template of a ManifestWorkReplicaSet.
type workSpec struct {
	// settings is the spec less its manifests.
	settings  workv1.ManifestWorkSpec
	manifests []manifest
	// digest changes with any manifest, and unscaledDigest ignores scaling and pausing.
	digest         string
	unscaledDigest string
}

// manifest describes one of the objects that a work sends to its cluster.
type manifest struct {
	kind   string
	name   string
	images []string
	// isWorkload says that it may run pods, so that its existence proves nothing.
	isWorkload bool
	// wantsNone says that spec.replicas is zero.
	wantsNone bool
}

func (m manifest) String() string { return m.kind + " " + m.name }

func (m manifest) runsOnce() bool { return m.kind == "Job" || m.kind == "Pod" }

// UnmarshalJSON takes the manifests apart, once for each version of the object.
func (s *workSpec) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &s.settings); err != nil {
		return err
	}
	var contents []map[string]any
	for i, raw := range s.settings.Workload.Manifests {
		var object kube.Object
		var content map[string]any
		if err := cmp.Or(json.Unmarshal(raw.Raw, &object), json.Unmarshal(raw.Raw, &content)); err != nil {
			return fmt.Errorf("manifest %d: %w", i+1, err)
		}
		// Some clients add these as null, and the hub ignores them too.
		unstructured.RemoveNestedField(content, "metadata", "creationTimestamp")
		unstructured.RemoveNestedField(content, "spec", "template", "metadata", "creationTimestamp")
		contents = append(contents, content)
		kind, _ := content["kind"].(string)
		s.manifests = append(s.manifests, describeManifest(kind, &object))
	}
	s.settings.Workload.Manifests = nil
	s.digest = workload.Digest(contents)
	wantsNone := s.wantsNone()
	for i, content := range contents {
		// One workload of several that is scaled to zero is another release, or it would pass with the others.
		if wantsNone || !s.manifests[i].wantsNone {
			unstructured.RemoveNestedField(content, "spec", "replicas")
		}
		unstructured.RemoveNestedField(content, "spec", "paused")
	}
	s.unscaledDigest = workload.Digest(contents)
	return nil
}

func describeManifest(kind string, object *kube.Object) manifest {
	outline := conventions.Outline(object)
	group := schema.FromAPIVersionAndKind(object.APIVersion, kind).Group
	isBuiltin := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	isConfiguration := slices.Contains(configurationGroups, group) || slices.Contains(configurationKinds, kind)
	return manifest{
		kind:       kind,
		name:       object.Name,
		images:     outline.Images,
		isWorkload: slices.Contains(builtinWorkloads, kind) || !isBuiltin && !isConfiguration,
		wantsNone:  outline.Scalable,
	}
}

func (s *workSpec) hasWorkload() bool {
	return slices.ContainsFunc(s.manifests, func(m manifest) bool { return m.isWorkload })
}

// wantsNone reports whether it has workloads and all of them are scaled to zero.
func (s *workSpec) wantsNone() bool {
	return s.hasWorkload() && !slices.ContainsFunc(s.manifests, func(m manifest) bool { return m.isWorkload && !m.wantsNone })
}

func (s *workSpec) equal(other *workSpec) bool {
	return s.digest == other.digest && equality.Semantic.DeepEqual(s.settings, other.settings)
}

// outline starts the reading of the object that has this spec. Its pods are in another cluster.
func (s *workSpec) outline(object *kube.Object) *workload.Reading {
	r := workload.NewReading(object)
	r.PodAccess = progress.PodsNone
	r.Template = s.unscaledDigest
	r.Unscaled = s.unscaledDigest
	r.Revision = strconv.FormatInt(object.Generation, 10)
	r.Scalable = s.wantsNone()
	r.WantsReplicas = !r.Scalable
	for _, m := range s.manifests {
		r.Images = append(r.Images, m.images...)
	}
	return r
}

func (s *workSpec) hasConditionRule(conditionType string) bool {
	return slices.ContainsFunc(s.settings.ManifestConfigs, func(config workv1.ManifestConfigOption) bool {
		return ruleFor(config.ConditionRules, conditionType).Condition != ""
	})
}

func ruleFor(rules []workv1.ConditionRule, conditionType string) workv1.ConditionRule {
	return workload.Find(rules, func(rule workv1.ConditionRule) bool { return rule.Condition == conditionType })
}

// manifestConfig is what manifestConfigs says about one manifest.
type manifestConfig struct {
	rules    []workv1.ConditionRule
	strategy workv1.UpdateStrategyType
}

// configOf takes each setting from the first matching entry that has it, as FindManifestConfiguration does:
// https://github.com/open-cluster-management-io/ocm/blob/00f84c32b/pkg/work/helper/helpers.go
func (s *workSpec) configOf(resource workv1.ManifestResourceMeta) manifestConfig {
	var config manifestConfig
	for _, entry := range s.settings.ManifestConfigs {
		id := entry.ResourceIdentifier
		sameResource := id.Group == resource.Group && id.Resource == resource.Resource
		if !sameResource || !matchesWildcard(id.Namespace, resource.Namespace) || !matchesWildcard(id.Name, resource.Name) {
			continue
		}
		if len(config.rules) == 0 {
			config.rules = entry.ConditionRules
		}
		if config.strategy == "" && entry.UpdateStrategy != nil {
			config.strategy = entry.UpdateStrategy.Type
		}
	}
	return config
}

func matchesWildcard(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // A pattern that is malformed matches no valid name.
	return matched
}
