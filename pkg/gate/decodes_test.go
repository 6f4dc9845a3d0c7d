package gate_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func TestAChangeDecodesOnlyThePodThatChanged(t *testing.T) {
	play(t, "among fifty", func(t *testing.T, s *scenario) {
		const pods = 50
		s.options.Record = nil
		s.show(set{})
		for ordinal := range pods {
			s.showOrdinal(ordinal)
		}
		s.start()
		time.Sleep(10 * time.Second)
		require.Equal(t, 1, s.count("watch", "pods"))

		before := kube.Decodes()
		for ordinal := range pods {
			s.showOrdinal(ordinal)
			time.Sleep(time.Second)
		}
		assert.EqualValues(t, pods, kube.Decodes()-before)
		s.cancel()
		<-s.results
	})
}

// showOrdinal puts a pod beyond the set's three, so that the rollout stays unfinished.
func (s *scenario) showOrdinal(ordinal int) {
	s.putPod("web", 3+ordinal, time.Now().Add(-time.Hour), 0, false)
}
