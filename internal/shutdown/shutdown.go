// Package shutdown holds the time limits of a run that a signal has stopped. They are in one place because they
// must nest: the output files are due two seconds after the signal, before a CI system follows it with SIGKILL.
//
//  1. The run ends. It takes Diagnose, then StopAnalysis, then CleanUp; a deploy command takes StopCommand
//     meanwhile. Each is shorter than Result, and is used up only if something hangs.
//  2. After Result the command line stops waiting for the run, and reports Cancelled with no detail.
//  3. The outputs are written. Result and a Reader each for stdout and stderr make up the two seconds.
//  4. After Exit the process ends, even if an output is stuck.
package shutdown

import "time"

const (
	// Diagnose is how long the engine may go on reading pods, events and logs to explain the result.
	Diagnose = 500 * time.Millisecond
	// StopAnalysis is how long measurements that are in flight are awaited.
	StopAnalysis = 200 * time.Millisecond
	// CleanUp is how long the removal of an analysis's Jobs and AnalysisRuns may take.
	CleanUp = 1200 * time.Millisecond
	// StopCommand is how long a deploy command gets between SIGTERM and SIGKILL.
	StopCommand = time.Second

	// Result is how long the command line waits for a run's own result.
	Result = 1500 * time.Millisecond
	// Reader is how long the reader of one output stream may take.
	Reader = 250 * time.Millisecond
	// Notify is how long webhooks may take. They come after the files, and hold up only the summary.
	Notify = time.Second
	// Exit is how long the process lives on at most.
	Exit = 5 * time.Second

	// AfterPanic is how long the other goroutines get to clean up after one has panicked. They may be waiting for
	// that one, and never end. A panic cancels the run as a signal does, so this must be longer than Result.
	AfterPanic = 5 * time.Second
)
