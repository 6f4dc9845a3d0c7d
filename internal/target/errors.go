package target

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Error is a request that the cluster cannot meet, with the verdict that ends the run.
type Error struct{ Verdict result.Verdict }

func (e *Error) Error() string { return e.Verdict.Message }

func invalid(reason, format string, args ...any) *Error {
	return &Error{result.Verdict{Outcome: result.Invalid, Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

func notInstalled(kind, group string) *Error {
	return &Error{result.Verdict{Outcome: result.Error, Reason: result.ReasonCRDNotInstalled, Message: fmt.Sprintf(
		"this cluster does not serve %s (%s): its CRD is not installed, or this is the wrong cluster", kind, group)}}
}

func tooManyTargets() *Error {
	return invalid(result.ReasonTooManyTargets, "more than the limit of %d targets: narrow the selection, or split it over several runs", MaxTargets)
}
