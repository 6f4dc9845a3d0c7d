package flux_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
)

func TestAnInstallHasItsWorkloadsAndHelmsTimeoutWhileItRuns(t *testing.T) {
	reading := kindstest.Load(t, "testdata/helmrelease.yaml")[0].ReadCase(t, "an install is running")
	assert.Equal(t, 30*time.Minute, reading.Budget)
	require.Len(t, reading.Release.Members, 1)
	assert.Equal(t, "web", reading.Release.Members[0].Name)
}

func TestAChartAnswersToItsTagWithAV(t *testing.T) {
	assert.True(t, kindstest.Load(t, "testdata/helmrelease.yaml")[0].ReadCase(t, "a chart from an OCI repository").IsRevision("v1.1.0"))
}

func TestAFailureIsDatedByItsRollback(t *testing.T) {
	const rolledBack = "rolled back, with the latest revision deployed and the attempted version the awaited one"
	reading := kindstest.Load(t, "testdata/helmrelease.yaml")[0].ReadCase(t, rolledBack)
	assert.Equal(t, time.Hour, reading.Now.Sub(reading.Release.Since))
}
