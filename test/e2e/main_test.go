// Package e2e tests the rollout-gate binary from outside, against a real control plane.
package e2e

import (
	"os"
	"testing"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }
