package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestOnlyARevisionOfTheLastHourGoesBack(t *testing.T) {
	for began, want := range map[string]result.UndoMethod{"T11:": result.UndoTemplate, "T09:": result.UndoRefuse} {
		dated := func(revision int, image string) string {
			return strings.Replace(replicaSetIs(revision, template(image, password)), "T11:", began, 1)
		}
		r := updating(t, 1).put("replicasets", dated(1, "web:1"), dated(2, "web:2"))
		target := r.put("pods", podIs("old", 1, ready), podIs("new", 2, crashing)).start().result().Targets[0]
		assert.Equal(t, want, target.Undo.Method, began)
		assert.Equal(t, want == result.UndoTemplate, target.RollbackCommand != "", "the printed command follows the same rule")
	}
}

func TestARunThatWasSupersededSaysNothingOfARollback(t *testing.T) {
	r := updating(t, 1).put("pods", podIs("old", 1, ready)).start()
	got := r.put("deployments", deploymentIs(1, 0, template("web:3", password))).result()
	assert.Equal(t, result.Superseded, got.Outcome)
	assert.Nil(t, got.Targets[0].Undo)
}

func TestALongWaitKeepsTheWayBackWhereNothingServes(t *testing.T) {
	r := updating(t, 1).put("pods", podIs("new", 2, unready))
	r.settings.Policy.ProgressDeadline = 2 * time.Hour
	target := r.start().result().Targets[0]
	assert.Equal(t, result.DeadlineExceeded, target.Outcome)
	assert.Equal(t, result.UndoTemplate, target.Undo.Method, target.Undo.Message)
	assert.Equal(t, "1", target.Undo.To.Revision)
}
