// Package faults shows that no fault of the network, the API server or the machine turns into a wrong
// verdict, half a file or a leak.
package faults

import (
	"os"
	"testing"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }
