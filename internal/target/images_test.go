package target

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func TestImagesAreFoundInEachKindsPodTemplates(t *testing.T) {
	// In a spec, POD_A and POD_B are pod specs, and POD_C is one that the kind's reader does not look at.
	pods := strings.NewReplacer(
		"POD_A", "{containers: [{image: 'a:1'}]}",
		"POD_B", "{containers: [{image: 'b:1'}]}",
		"POD_C", "{containers: [{image: 'c:1'}]}",
	)
	for kind, text := range map[string]string{
		"Pod":                                                    "{containers: [{image: 'a:1'}], initContainers: [{image: 'b:1'}, {image: 7}]}",
		"Revision.serving.knative.dev":                           "{containers: [{image: 'a:1'}, {image: 'b:1'}, {image: 'a:1'}]}",
		"Workload.kueue.x-k8s.io":                                "podSets: [{template: {spec: POD_A}}, {template: {spec: POD_B}}]",
		"StormService.orchestration.aibrix.ai":                   "template: {spec: {roles: [{template: {spec: POD_A}}, {template: {spec: POD_B}}]}}",
		"RayClusterFleet.orchestration.aibrix.ai":                "template: {spec: {headGroupSpec: {template: {spec: POD_A}}, workerGroupSpecs: [{template: {spec: POD_B}}]}}",
		"ManifestWork.work.open-cluster-management.io":           "workload: {manifests: [{spec: {template: {spec: POD_A}}}, {spec: {template: {spec: POD_B}}}]}",
		"ManifestWorkReplicaSet.work.open-cluster-management.io": "manifestWorkTemplate: {workload: {manifests: [{spec: {template: {spec: POD_A}}}, {spec: {template: {spec: POD_B}}}]}}",
		"Deployment.apps":                                        "{template: {spec: {containers: [{image: 'a:1'}], initContainers: [{image: 'b:1'}]}}, other: {spec: POD_C}}",
	} {
		var spec any
		require.NoError(t, yaml.Unmarshal([]byte(pods.Replace(text)), &spec), kind)
		require.Equal(t, []string{"a:1", "b:1"}, expectedImages(schema.ParseGroupKind(kind), spec), kind)
	}
}

func TestACanaryExpectsTheImagesOfItsTarget(t *testing.T) {
	web := declaration{identity: identity{name: "web"}, images: []string{"web:v2"}}
	web.Kind = "Deployment"
	canary := declaration{templateOwner: templateOwner(map[string]any{"targetRef": map[string]any{"kind": "Deployment", "name": "web"}})}
	candidates := []candidate{{}, {identity: identity{namespace: "other"}}, {}}
	shareImages([]declaration{canary, canary, web}, candidates)
	assert.Equal(t, web.images, candidates[0].images)
	assert.Empty(t, candidates[1].images)
}
