package argocd

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const (
	markResults progress.Mark = "objects synced"

	reasonSyncFailed = "SyncFailed"
)

type operation struct {
	InitiatedBy struct {
		Automated bool `json:"automated"`
	} `json:"initiatedBy"`
	Sync struct {
		revision
		DryRun bool `json:"dryRun"`
		// Resources are set if only some are to be synced.
		Resources []struct{} `json:"resources"`
	} `json:"sync"`
}

type operationState struct {
	Operation  operation `json:"operation"`
	Phase      string    `json:"phase"`
	Message    string    `json:"message"`
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt"`
	RetryCount int       `json:"retryCount"`
	SyncResult struct {
		revision
		origin
		Resources []resource `json:"resources"`
	} `json:"syncResult"`
}

func (s *operationState) isRunning() bool { return s.Phase == "Running" || s.Phase == "Terminating" }

func (s *operationState) hasFailed() bool { return s.Phase == "Failed" || s.Phase == "Error" }

// revision is the one that was asked for until there is a result, and again at each retry.
func (s *operationState) revision() revision {
	if s.SyncResult.String() != "" {
		return s.SyncResult.revision
	}
	return s.Operation.Sync.revision
}

// failedAfterApplying reports whether the sync left objects live that its hooks never passed.
func (s *operationState) failedAfterApplying() bool {
	has := func(match func(resource) bool) bool { return slices.ContainsFunc(s.SyncResult.Resources, match) }
	applied := has(func(res resource) bool { return res.HookType == "" && res.Status == "Synced" })
	hookFailed := has(func(res resource) bool { return res.HookType != "" && res.SyncPhase == "Sync" && res.hasFailed() })
	reachedPostSync := has(func(res resource) bool { return res.SyncPhase == "PostSync" })
	return s.hasFailed() && (reachedPostSync || applied && hookFailed)
}

func (res resource) hasFailed() bool {
	return res.Status == reasonSyncFailed || res.HookPhase == "Failed" || res.HookPhase == "Error"
}

func (s *operationState) readRunning(r *workload.Reading) {
	r.Marks = map[progress.Mark]float64{markResults: float64(len(s.SyncResult.Resources))}
	r.Enter(progress.Rolling, "Syncing", phrase.Join(": ", "syncing", s.Message))
	switch {
	case strings.Contains(s.Message, "pruning confirmation"):
		r.Enter(progress.Paused, "AwaitingConfirmation", s.Message)
	case strings.Contains(s.Message, "blocked by sync window"):
		r.Enter(progress.Paused, "SyncWindow", s.Message)
	case s.RetryCount > 0 && !s.FinishedAt.IsZero():
		// A sync that is running and yet finished is waiting for its next attempt.
		r.Message = "the sync failed, and Argo CD will try again"
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: reasonSyncFailed, Message: s.Message}
	}
}

func (s *operationState) readFailure(r *workload.Reading, summary string) {
	reason := reasonSyncFailed
	for _, res := range s.SyncResult.Resources {
		failed := res.hasFailed()
		switch {
		case failed && res.HookType != "":
			reason = "HookFailed"
			r.AddCause(reason, phrase.Join(": ", cmp.Or(res.SyncPhase, res.HookType)+" hook "+res.String(), res.Message))
		case failed:
			r.AddCause(reasonSyncFailed, phrase.Join(": ", res.String(), res.Message))
		}
	}
	r.Enter(progress.Failed, reason, phrase.Join(": ", summary, s.Message))
}
