package live

import (
	"strconv"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// maxCauses is how many different causes of one target are shown during a run.
	maxCauses = 20
	// maxWordings is how often one cause is shown with a better message, the first time included.
	maxWordings = 3
	// minNewWords makes a message better. One new word is only "restarts" in place of "restart".
	minNewWords = 2
	maxLogLines = 200
)

// causeKey is what makes two causes the same.
type causeKey struct {
	reason    string
	container string
	exitCode  string
}

// shownCause is what has been shown of one cause.
type shownCause struct {
	words    wordSet
	wordings int
	logTail  bool
}

// shownCauses remembers the causes of one target or metric, so that each is shown once.
type shownCauses map[causeKey]*shownCause

// news returns the visible lines that a cause adds to what has been shown.
func (s shownCauses) news(cause *result.Cause) (heading string, details []string) {
	key := causeKey{reason: cause.Reason, container: cause.Container}
	if cause.ExitCode != nil {
		key.exitCode = strconv.Itoa(*cause.ExitCode)
	}
	shown := s[key]
	if shown == nil {
		if len(s) >= maxCauses {
			return "", nil
		}
		shown = &shownCause{}
		s[key] = shown
	}

	better := shown.wordings < maxWordings && len(shown.words.unseen(cause.Message)) >= minNewWords
	if shown.wordings == 0 || better {
		shown.wordings++
		shown.words.add(cause.Message)
		heading = safe.Line(phrase.Join(": ", cause.Reason, cause.Message), maxDetail)
		if scope := words.Scope(cause); scope != "" {
			details = append(details, safe.Line(scope, maxDetail))
		}
	}
	if shown.logTail {
		return heading, details
	}
	log := safe.Lines(cause.LogTail, maxDetail)
	for _, line := range log[max(0, len(log)-maxLogLines):] {
		details = append(details, "| "+line)
		shown.logTail = true
	}
	if heading == "" && shown.logTail {
		heading = "the log of " + safe.Line(logSource(cause), maxName) + " ends with:"
	}
	return heading, details
}

// logSource names the pod and the container that a log tail is from.
func logSource(cause *result.Cause) string {
	pod := "the pod"
	if len(cause.Pods) > 0 {
		pod = cause.Pods[0]
	}
	return phrase.Join("/", pod, cause.Container)
}
