package render

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// maxResultParameter fits in an environment variable, and lets several results fit in one Workflow object.
const maxResultParameter = 64 << 10

// TerminationMessage is the verdict in one line, which Argo Workflows shows as the message of a failed step.
func TerminationMessage(r *result.Result) ([]byte, error) {
	line := small(string(r.Outcome), maxValueOutcome) + ": " + small(r.Message, maxValueMessage)
	if rollback := r.RollbackOutcome(); rollback != "" {
		line += " (rollback " + strings.ToLower(string(rollback)) + ")"
	}
	return []byte(line), nil
}

// ResultParameter is the result in a form that a pipeline can pass to a later step. One that is too large loses its
// timelines, and then all but its verdict.
func ResultParameter(r *result.Result) ([]byte, error) {
	document, err := parameterJSON(r)
	for _, shorten := range []func(result.Result) result.Result{withoutTimelines, verdictOnly} {
		if err == nil && len(document) > maxResultParameter {
			document, err = parameterJSON(new(shorten(*r)))
		}
	}
	return document, err
}

// parameterJSON escapes what an engine or the kubelet would fill in. Both can occur only inside strings, so the
// document decodes as before.
func parameterJSON(r *result.Result) ([]byte, error) {
	document, err := JSONWithoutLogs(r)
	if err != nil {
		return nil, err
	}
	var line bytes.Buffer
	if err := json.Compact(&line, document); err != nil {
		return nil, err
	}
	return []byte(strings.NewReplacer("{{", `{\u007b`, "$", `\u0024`).Replace(line.String())), nil
}

func withoutTimelines(r result.Result) result.Result {
	strip := func(targets []result.Target) []result.Target {
		targets = slices.Clone(targets)
		for i := range targets {
			targets[i].Timeline = []result.Event{}
			targets[i].Pods = nil
		}
		return targets
	}
	r.Targets = strip(r.Targets)
	r.Clusters = slices.Clone(r.Clusters)
	for i := range r.Clusters {
		r.Clusters[i].Targets = strip(r.Clusters[i].Targets)
	}
	r.Warnings = slices.Concat(r.Warnings, []string{"the timelines are too large for a parameter; the result file has them"})
	return r
}

func verdictOnly(r result.Result) result.Result {
	short := result.New(r.Verdict, r.StartedAt, r.FinishedAt)
	short.ExitCode = r.ExitCode
	short.Warnings = []string{"the details are too large for a parameter; the result file has them"}
	return short
}
