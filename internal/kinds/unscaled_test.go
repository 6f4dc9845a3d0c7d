package kinds_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds/aibrix"
	"github.com/rollout-gate/rollout-gate/internal/kinds/conventions"
	"github.com/rollout-gate/rollout-gate/internal/kinds/ocm"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
)

func TestUnscaledChangesWithAReleaseButNotWithScaling(t *testing.T) {
	const (
		template = `{spec: {containers: [{name: app, image: "web:%[2]d"}]}}`
		work     = `{workload: {manifests: [{apiVersion: apps/v1, kind: Deployment, spec: {replicas: %[1]d, template: ` + template + `}}]}}`
	)
	// Each spec takes a count and a version.
	for name, c := range map[string]struct {
		read workload.Reader
		spec string
	}{
		"StormService":           {aibrix.ReadStormService, `{template: {spec: {roles: [{name: decode, replicas: %[1]d, template: ` + template + `}]}}}`},
		"ManifestWork":           {ocm.ReadManifestWork, work},
		"ManifestWorkReplicaSet": {ocm.ReadManifestWorkReplicaSet, `{manifestWorkTemplate: ` + work + `}`},
		"a pod template":         {conventions.Read, `{replicas: %[1]d, template: ` + template + `}`},
		"beside a pod template":  {conventions.Read, `{replicas: %[1]d, model: v%[2]d, template: {spec: {containers: [{name: app}]}}}`},
		"no pod template":        {conventions.Read, `{size: %[1]d, version: %[2]d}`},
		"counts in a list":       {conventions.Read, `{pools: [{replicas: %[1]d, disk: {size: %[2]d}}]}`},
		"a list of instances":    {conventions.Read, `{replicaCount: %[1]d, instances: [{version: %[2]d}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			unscaled := func(generation, count, version int) string {
				text := fmt.Sprintf(`{metadata: {name: web, generation: %[1]d}, status: {observedGeneration: %[1]d}, spec: %[2]s}`,
					generation, fmt.Sprintf(c.spec, count, version))
				reading, err := c.read(&workloadtest.View{}, workloadtest.Object(t, text))
				require.NoError(t, err)
				return reading.Unscaled
			}
			assert.Equal(t, unscaled(1, 1, 1), unscaled(2, 5, 1), "scaled")
			assert.NotEqual(t, unscaled(1, 1, 1), unscaled(2, 1, 2), "released")
		})
	}
}
