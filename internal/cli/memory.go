package cli

import (
	"os"
	"runtime/debug"
	"time"
)

const (
	// gcPercent is how far the heap may outgrow what is in use. Go's default of 100 would double a large run's memory,
	// which is what a pipeline's pod has to request.
	gcPercent = 20
	// A run on a finished workload ends within quickRun. At quickGCPercent it needs no collection, which would cost
	// it a tenth of its time and more memory than it frees.
	quickRun       = 100 * time.Millisecond
	quickGCPercent = 200
)

// limitHeapGrowth leaves the collector alone if the user has set GOGC.
func limitHeapGrowth() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(quickGCPercent)
		time.AfterFunc(quickRun, func() { debug.SetGCPercent(gcPercent) })
	}
}
