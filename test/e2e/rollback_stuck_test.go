package e2e

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// The set still waits for the pod of the first bad release, so the second release never gets a pod.
func TestRollbackRemovesAPodThatAnEarlierReleaseLeftStuck(t *testing.T) {
	s := newScene(t)
	db := testbed.StatefulSet("db", 2, "db:v1")
	s.update(db, "db:v2-missing")
	s.SetImage(db, "db:v3")
	failed := s.wait("sts/db", roomyDeadline).ends(result.DeadlineExceeded)

	action := onlyAction(t, s.Gate("rollback", failed.ResultFile).Require(result.Succeeded), result.ActionDone)
	assert.Contains(t, action.Message, "stuck pod db-1")
	assert.Len(t, s.AwaitPods(2, testbed.WithImage("db:v1")), 2)
}

func TestRollbackRemovesAPodThatHelmsRollbackLeftStuck(t *testing.T) {
	h := newHelmScene(t, "helm")
	chart := t.TempDir()
	db := testbed.StatefulSet("db", 2, "IMAGE")
	require.NoError(t, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml":        {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		"templates/db.yaml": {Data: []byte(strings.Replace(documentsOf(t, db), "IMAGE", "{{ .Values.image }}", 1))},
	}))
	deploy := func(image string) testbed.Run {
		return h.gate("run", "helm/shop", noGrace, "--", "helm", "upgrade", "--install", "shop", chart, "--set=image="+image)
	}
	deploy("db:v1").Require(result.Succeeded)
	failed := deploy("db:v2-missing").Require(result.Failed)
	h.helm("rollback", "shop", "1")

	action := onlyAction(t, h.gate("rollback", failed.ResultFile).Require(result.Succeeded), result.ActionDone)
	assert.Contains(t, action.Message, "already")
	assert.Contains(t, action.Message, "stuck pod db-1")
}
