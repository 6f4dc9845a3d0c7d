package render

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// These limits, in bytes, keep all values under 1 KiB together.
const (
	maxValueOutcome  = 24
	maxValueWord     = 64
	maxValueMessage  = 560
	maxValueRevision = 280
)

// maxStepRevision lets a step output list some thousand targets, and still fit in an environment variable.
const maxStepRevision = 64 << 10

// Value is one of the short results that a pipeline passes between steps.
type Value struct {
	Name string
	Of   func(*result.Result) string
}

const revisionName = "revision"

// Values lists the files of a results folder, which are also the step outputs. Each is one line.
// The outcome comes last, so that whoever sees it finds the rest in place.
var Values = []Value{
	{"reason", func(r *result.Result) string { return small(r.Reason, maxValueWord) }},
	{"message", func(r *result.Result) string { return small(r.Message, maxValueMessage) }},
	{revisionName, func(r *result.Result) string { return revisions(r, maxValueRevision) }},
	{"rollback-revision", rollbackRevision},
	{"rollback", func(r *result.Result) string {
		return small(strings.ToLower(string(r.RollbackOutcome())), maxValueOutcome)
	}},
	{"duration-seconds", func(r *result.Result) string { return strconv.Itoa(int(math.Round(r.DurationSeconds))) }},
	{"exit-code", func(r *result.Result) string { return strconv.Itoa(r.ExitCode) }},
	{"outcome", func(r *result.Result) string { return small(string(r.Outcome), maxValueOutcome) }},
}

// small bounds text by its size as JSON, which is how Tekton carries and counts it. The next step is
// likely to print it, so it holds no CI command either.
func small(text string, limit int) string {
	text = safe.Parameter(safe.Console(safe.Line(text, max(limit, maxMessage))))
	room := limit
	for {
		short := safe.Clip(text, room)
		encoded, _ := json.Marshal(short) // A string always encodes.
		excess := len(encoded) - len(`""`) - limit
		if excess <= 0 {
			return short
		}
		// JSON spends at most six bytes on one, so this never cuts more than it must.
		room = len(short) - (excess+5)/6
	}
}

// rollbackRevision is empty unless it can be given exactly, since a later step passes it to an undo command.
func rollbackRevision(r *result.Result) string {
	revision := summarize(r).rollbackRevision()
	if small(revision, maxValueWord) != revision {
		return ""
	}
	return revision
}

// revisions is the revision of a lone target, and a list of NAME=REVISION for several.
func revisions(r *result.Result, limit int) string {
	if asked := askedFor(r.Targets); len(asked) == 1 && len(r.Clusters) == 0 {
		return small(asked[0].Revision, limit)
	}
	var pairs []string
	collect := func(cluster string, targets []result.Target) {
		name := namer(targets)
		for i := range targets {
			if target := &targets[i]; target.Revision != "" {
				pairs = append(pairs, phrase.Join(":", cluster, name(target))+"="+target.Revision)
			}
		}
	}
	collect("", askedFor(r.Targets))
	for i := range r.Clusters {
		collect(r.Clusters[i].Name, askedFor(r.Clusters[i].Targets))
	}
	size := 0
	for i, pair := range pairs {
		size += len(pair) + 1
		if size > limit-len("+1000000") {
			pairs = append(pairs[:i], fmt.Sprintf("+%d", len(pairs)-i))
			break
		}
	}
	return small(strings.Join(pairs, ","), limit)
}
