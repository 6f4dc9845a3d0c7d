package target

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Error is a request that the cluster cannot meet, with the verdict that ends the run.
type Error struct{ Verdict result.Verdict }

func (e *Error) Error() string { return e.Verdict.Message }

func newError(outcome result.Outcome, reason, format string, args ...any) error {
	return &Error{Verdict: result.Verdict{Outcome: outcome, Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

func invalid(reason, format string, args ...any) error {
	return newError(result.Invalid, reason, format, args...)
}

func forbidden(format string, args ...any) error {
	return newError(result.Error, result.ReasonForbidden, format, args...)
}

func notInstalled(kind, group string) error {
	return newError(result.Error, result.ReasonCRDNotInstalled,
		"this cluster does not serve %s (%s): its CRD is not installed, or this is the wrong cluster", kind, group)
}

func tooManyTargets() error {
	return invalid(result.ReasonTooManyTargets,
		"more than the limit of %d targets: narrow the selection, or split it over several runs", MaxTargets)
}
