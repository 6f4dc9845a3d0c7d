package flux_test

import (
	"testing"

	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
)

func TestFixtures(t *testing.T) { kindstest.Run(t, "testdata/*.yaml") }
