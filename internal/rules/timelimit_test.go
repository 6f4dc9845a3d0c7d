package rules

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTimeInWhichTheGateDidNotRunIsNotBlamedOnARule(t *testing.T) {
	done := make(chan struct{})
	ticks := make(chan time.Time)
	go func() {
		ticks <- time.Now().Add(time.Minute)
		close(done)
	}()
	assert.True(t, endsWithinTicks(done, ticks))
}
