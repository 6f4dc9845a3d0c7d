package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestALargeFailureIsConfirmedByItsWorkloadAlone(t *testing.T) {
	const pods = 501
	crashingAtLength := func() *run {
		r := updating(t, pods)
		r.settings.Policy.FaultGrace = 2 * time.Second
		for i := range pods {
			r.put("pods", podIs(fmt.Sprint("new-", i), 2, crashing))
		}
		return r.start()
	}

	r := crashingAtLength()
	assert.Equal(t, result.ReasonCrashLoopBackOff, r.result().Reason)
	assert.Zero(t, r.count("fetch pods"))

	recovering := crashingAtLength()
	recovering.store("deployments", deploymentIs(pods, 100, template("web:2", password)))
	assert.False(t, recovering.pass(3*time.Second).engine.Done(), "the status shows progress that the watches missed")
}
