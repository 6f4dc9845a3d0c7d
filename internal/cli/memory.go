package cli

import (
	"os"
	"runtime/debug"
	"time"
)

const (
	// gcPercent is how far the heap may outgrow what is in use. Go's default of 100 would double a large run's memory,
	// which is what a pipeline's pod has to request.
	gcPercent = 30
	// quickRun is how long a run keeps Go's default, with which a finished workload needs at most one collection.
	quickRun = 100 * time.Millisecond
)

// limitHeapGrowth leaves the collector alone if the user has set GOGC.
func limitHeapGrowth() {
	if os.Getenv("GOGC") == "" {
		time.AfterFunc(quickRun, func() { debug.SetGCPercent(gcPercent) })
	}
}
