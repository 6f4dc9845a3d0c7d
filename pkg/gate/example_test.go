package gate_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
)

// Wait uses the cluster that kubectl would.
func ExampleWait() {
	options := gate.DefaultOptions()
	options.Targets.Args = []string{"deploy/web"}
	options.Policy.ProgressDeadline = 5 * time.Minute

	r := gate.Wait(context.Background(), options)
	if !r.Passed() {
		log.Fatalf("%s: %s", r.Outcome, r.Message)
	}
}

// Replay needs no cluster.
func ExampleReplay() {
	recording, err := os.Open("testdata/recording-v1.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	defer recording.Close()

	r := gate.Replay(context.Background(), recording, gate.ReplayOptions{})
	fmt.Println(r.Outcome, r.ExitCode, r.Targets[0].Causes[0].Reason)
	// Output: Failed 1 CrashLoopBackOff
}
