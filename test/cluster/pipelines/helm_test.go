package pipelines

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// A release runs an engine's Helm example under a name, and returns the gate's outputs and the folder of its reports.
type release func(name, tag string) (passed bool, outputs map[string]string, reports string)

// checkHelmExample installs a release, and then upgrades it to an image that cannot run.
func checkHelmExample(t *testing.T, s *scene, wrapper string, deploy release) {
	t.Helper()
	s.ApplyYAML(strings.ReplaceAll(s.shipped(wrapper), s.gate, s.tools))
	s.prepareExample("source")
	colon := strings.LastIndex(s.oldApp, ":")
	shop := app("shop", 1, s.oldApp[:colon]+":{{.Values.image.tag}}")
	template, err := yaml.Marshal(shop)
	require.NoError(t, err)
	s.shell(`busybox mkdir -p chart/templates; echo "$1" >chart/Chart.yaml; echo "$2" >chart/templates/shop.yaml`,
		"{apiVersion: v2, name: shop, version: 1.0.0}", string(template))

	passed, outputs, _ := deploy("good", s.oldApp[colon+1:])
	require.True(t, passed, outputs["message"])
	assert.Equal(t, "1", outputs["revision"])
	assert.Empty(t, s.posts())

	passed, outputs, reports := deploy("bad", "not:valid")
	require.False(t, passed)
	assert.Subset(t, outputs, map[string]string{
		"outcome": "Failed", "reason": "InvalidImageName", "revision": "2", "rollback": "done", "rollback-revision": "1",
	})
	assert.Equal(t, s.oldApp, testbed.Get(s.Namespace, shop).Spec.Template.Spec.Containers[0].Image)
	assert.Equal(t, "3", s.Kubectl("get", "secrets", "--selector=owner=helm,status=deployed", "--output=jsonpath={.items[*].metadata.labels.version}"))
	assert.Equal(t, result.ActionDone, s.keptResult(reports).RollbackOutcome())
	assert.Regexp(t, `invalid reference format \(rollback:? done\)`, s.posts())
}
