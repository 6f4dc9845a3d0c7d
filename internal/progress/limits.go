package progress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

// AnnotationPrefix and a flag's name make the annotation by which a workload sets that limit for itself.
const AnnotationPrefix = "rollout-gate/"

// The flags that a workload can set by an annotation.
const (
	deadlineFlag     = "progress-deadline"
	faultGraceFlag   = "fault-grace"
	pauseTimeoutFlag = "pause-timeout"
	queueTimeoutFlag = "queue-timeout"
)

// AnnotatedFlags lists the flags that a workload can set by an annotation.
func AnnotatedFlags() []string {
	return []string{deadlineFlag, faultGraceFlag, pauseTimeoutFlag, queueTimeoutFlag}
}

// The sources of a deadline that the workload or the gate itself gives.
const (
	sourceAnnotation = "the annotation " + AnnotationPrefix + deadlineFlag
	sourceWorkload   = "the workload"
	sourceDefault    = "default"
)

// deadline is the longest time without progress, and where it comes from.
type deadline struct {
	length time.Duration
	// source is empty if the policy sets the deadline and does not say how.
	source string
	// overrules says that the user chose it in place of the controller's own.
	overrules bool
}

// String continues "no progress for".
func (d deadline) String() string {
	switch d.source {
	case "":
		return phrase.Duration(d.length)
	case sourceDefault:
		return phrase.Duration(d.length) + ", the default deadline"
	default:
		return fmt.Sprintf("%s, the deadline set by %s", phrase.Duration(d.length), d.source)
	}
}

// applyLimits works out the limits afresh, since a deploy can change the annotations.
func (t *Tracker) applyLimits(j *judgement) {
	annotated := readAnnotations(j)
	limit := func(flag string, given time.Duration) time.Duration {
		if value, found := annotated[flag]; found && !slices.Contains(t.given.Enforced, flag) {
			return value
		}
		return given
	}
	t.policy.FaultGrace = limit(faultGraceFlag, t.given.FaultGrace)
	t.policy.PauseTimeout = limit(pauseTimeoutFlag, t.given.PauseTimeout)
	t.policy.QueueTimeout = limit(queueTimeoutFlag, t.given.QueueTimeout)
	t.deadline = chooseDeadline(t.given, annotated[deadlineFlag], &j.Snapshot)
}

// chooseDeadline lists the sources in their order of precedence.
func chooseDeadline(policy Policy, annotated time.Duration, s *Snapshot) deadline {
	// The API server writes 600 seconds into a workload that names no deadline, so that value is nobody's choice.
	hasOwn := s.Deadline > 0 && s.Deadline-s.DeadlineMargin != DefaultDeadline
	switch {
	case policy.ProgressDeadline > 0:
		return deadline{length: policy.ProgressDeadline, source: policy.DeadlineSource, overrules: true}
	case annotated > 0:
		return deadline{length: annotated, source: sourceAnnotation, overrules: true}
	case hasOwn:
		return deadline{length: s.Deadline, source: sourceWorkload}
	case policy.DefaultProgressDeadline > 0:
		return deadline{length: policy.DefaultProgressDeadline + s.DeadlineMargin, source: policy.DeadlineSource, overrules: true}
	default:
		return deadline{length: cmp.Or(s.Deadline, DefaultDeadline+s.Budget), source: sourceDefault}
	}
}

// readAnnotations returns the limits that the workload sets, by flag, and warns of each that it cannot use.
func readAnnotations(j *judgement) map[string]time.Duration {
	var limits map[string]time.Duration
	for _, key := range slices.Sorted(maps.Keys(j.Annotations)) {
		flag, isOurs := strings.CutPrefix(key, AnnotationPrefix)
		if !isOurs {
			continue
		}
		value, err := parseAnnotation(flag, j.Annotations[key])
		if err != nil {
			j.warn("the annotation %s is ignored: it %v", key, err)
			continue
		}
		if limits == nil {
			limits = map[string]time.Duration{}
		}
		limits[flag] = value
	}
	return limits
}

func parseAnnotation(flag, text string) (time.Duration, error) {
	if known := AnnotatedFlags(); !slices.Contains(known, flag) {
		if meant := suggest.Closest(flag, known); meant != "" {
			return 0, fmt.Errorf("is no setting; did you mean %s%s?", AnnotationPrefix, meant)
		}
		return 0, fmt.Errorf("is not one of %s, which are all that a workload can set", strings.Join(known, ", "))
	}
	value, err := phrase.ParseDuration(strings.TrimSpace(text))
	if err == nil && value == 0 && flag == deadlineFlag {
		return 0, phrase.ErrZeroDuration
	}
	return value, err
}
