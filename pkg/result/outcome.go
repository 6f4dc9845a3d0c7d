package result

// Outcome is how a run, or one of its targets, ended.
type Outcome string

// The outcomes. Later releases may add more; treat an unknown one as a failure.
const (
	Succeeded        Outcome = "Succeeded"
	Failed           Outcome = "Failed"
	Invalid          Outcome = "Invalid"
	DeadlineExceeded Outcome = "DeadlineExceeded"
	TimedOut         Outcome = "TimedOut"
	Paused           Outcome = "Paused"
	Superseded       Outcome = "Superseded"
	AnalysisFailed   Outcome = "AnalysisFailed"
	Inconclusive     Outcome = "Inconclusive"
	Error            Outcome = "Error"
	Progressing      Outcome = "Progressing"
	Unreachable      Outcome = "Unreachable"
	Cancelled        Outcome = "Cancelled"
)

var exitCodes = map[Outcome]int{
	Succeeded: 0, Failed: 1, Invalid: 2, DeadlineExceeded: 3, TimedOut: 4, Paused: 5, Superseded: 6,
	AnalysisFailed: 7, Inconclusive: 8, Error: 9, Progressing: 10, Unreachable: 11, Cancelled: 130,
}

// ExitCode is the outcome's usual exit code. [Result.ExitCode] differs in two cases: it is 0 for a pause
// that was accepted, and 143 for a run that SIGTERM cancelled.
func (o Outcome) ExitCode() int {
	if code, known := exitCodes[o]; known {
		return code
	}
	return exitCodes[Error]
}

// Verdict is an outcome with its explanation.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	// Reason is one CamelCase word for programs to match on.
	Reason string `json:"reason"`
	// Message is for people. Its wording may change between releases.
	Message string `json:"message"`
}
