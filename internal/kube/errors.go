package kube

import (
	"cmp"
	"errors"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Class sorts failures by what to do about them.
type Class string

// The classes of failure.
const (
	NotFound  Class = "NotFound"
	Forbidden Class = "Forbidden"
	// Rejected is a request that the server will never accept as it is.
	Rejected Class = "Rejected"
	// Malformed is a reply that is JSON, but has a value of the wrong type.
	Malformed Class = "Malformed"
	// Expired is a resource version that the server no longer has.
	Expired      Class = "Expired"
	Unauthorized Class = "Unauthorized"
	// Credentials is a credential plugin that is missing, fails or does not return.
	Credentials Class = "CredentialPlugin"
	// Untrusted is a server whose certificate cannot be verified.
	Untrusted   Class = "Untrusted"
	Throttled   Class = "Throttled"
	Unavailable Class = "Unavailable"
	// Silent is a connection that stayed open and gave no answer.
	Silent Class = "Silent"
	// NotRecorded is a replay's answer to a look-up that the recorded run did not make.
	NotRecorded Class = "NotRecorded"
)

// Error is a failed request. Its message holds no credential.
type Error struct {
	Class Class
	// RetryAfter is the delay that the server asked for in its Retry-After header.
	RetryAfter time.Duration
	Message    string
	// Conflict marks a Rejected write whose precondition no longer holds.
	Conflict bool
}

func (e *Error) Error() string { return e.Message }

// ClassOf returns the class of a failed request, or "" for any other error.
func ClassOf(err error) Class {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Class
	}
	return ""
}

// IsConflict reports whether a write failed because the object had changed.
func IsConflict(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Conflict
}

// Lasting reports whether the same request would fail in the same way.
func (c Class) Lasting() bool {
	return c == NotFound || c == Forbidden || c == Rejected || c == Malformed
}

// Verdict is the end of a run that this failure stopped.
func (c Class) Verdict(message string) result.Verdict {
	switch c {
	case Unavailable, Silent, Throttled, Expired:
		return result.Verdict{Outcome: result.Unreachable, Reason: result.ReasonAPIUnreachable, Message: message}
	case Malformed:
		return result.Verdict{Outcome: result.Error, Reason: result.ReasonCannotJudge, Message: message}
	default:
		return result.Verdict{Outcome: result.Error, Reason: string(c), Message: message}
	}
}

// firstContactTimeout is how long to keep trying a server that has never answered. A wrong address
// should fail quickly, and one dropped connection should not.
const firstContactTimeout = 5 * time.Second

// RetryLimit is how long failures of this class are retried. Zero means no limit, in the argument too.
func (c Class) RetryLimit(outageTimeout time.Duration, contacted bool) time.Duration {
	if contacted {
		return outageTimeout
	}
	first := firstContactTimeout
	if c == Unauthorized || c == Credentials || c == Untrusted {
		first = time.Second
	}
	return min(first, cmp.Or(outageTimeout, first))
}
