package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestJUnitNamesAChildsRelease(t *testing.T) {
	child := result.Target{Kind: "Deployment", Name: "web", Parent: &result.TargetRef{Kind: "Application", Name: "shop"}}
	report, err := render.JUnit(&result.Result{Targets: []result.Target{child}})
	require.NoError(t, err)
	assert.Contains(t, string(report), `name="application/shop &gt; deployment/web"`)
}
