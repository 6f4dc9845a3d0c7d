package ocm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/rollout-gate/rollout-gate/internal/kinds/conventions"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// cargo is what a ManifestWork carries to its cluster.
type cargo struct {
	// settings is the spec less its manifests.
	settings workv1.ManifestWorkSpec
	// manifests and unscaled are fingerprints, the second of which ignores scaling and pausing.
	manifests, unscaled string
	images              []string
	// workloads name the manifests that run pods, by kind and name.
	workloads []string
}

var podRunningKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "Pod"}

func readCargo(spec *workv1.ManifestWorkSpec) (cargo, error) {
	c := cargo{settings: *spec}
	c.settings.Workload.Manifests = nil
	manifests := make([]map[string]any, len(spec.Workload.Manifests))
	for i, manifest := range spec.Workload.Manifests {
		var object kube.Object
		if err := json.Unmarshal(manifest.Raw, &object); err != nil {
			return c, fmt.Errorf("manifest %d has an unexpected shape: %w", i+1, err)
		}
		if err := json.Unmarshal(manifest.Raw, &manifests[i]); err != nil {
			return c, err
		}
		// Some clients add these as null, and the hub ignores them too.
		unstructured.RemoveNestedField(manifests[i], "metadata", "creationTimestamp")
		unstructured.RemoveNestedField(manifests[i], "spec", "template", "metadata", "creationTimestamp")
		kind, _ := manifests[i]["kind"].(string)
		images := conventions.Outline(&object).Images
		if len(images) > 0 || slices.Contains(podRunningKinds, kind) {
			c.workloads = append(c.workloads, kind+" "+object.Name)
		}
		c.images = append(c.images, images...)
	}
	c.manifests = workload.Digest(manifests)
	for _, manifest := range manifests {
		unstructured.RemoveNestedField(manifest, "spec", "replicas")
		unstructured.RemoveNestedField(manifest, "spec", "paused")
	}
	c.unscaled = workload.Digest(manifests)
	return c, nil
}

func (c cargo) outline(object *kube.Object) *workload.Reading {
	r := workload.NewReading(object)
	r.PodAccess = progress.PodsNone
	r.UID, r.Template, r.Revision, r.Images = string(object.UID), c.unscaled, strconv.FormatInt(object.Generation, 10), c.images
	return r
}

func (c cargo) equal(other cargo) bool {
	return c.manifests == other.manifests && equality.Semantic.DeepEqual(c.settings, other.settings)
}
