package progress

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// DefaultDeadline applies where neither the policy nor the workload sets a progress deadline.
const DefaultDeadline = 10 * time.Minute

// DefaultFaultGrace is how long a fault may last by default.
const DefaultFaultGrace = 3 * time.Minute

// PauseAction is what to do at a pause that only a person can end.
type PauseAction string

// The values of --on-pause.
const (
	PauseWait    PauseAction = "wait"
	PauseSucceed PauseAction = "succeed"
	PauseFail    PauseAction = "fail"
	PausePromote PauseAction = "promote"
)

// SupersededAction is what to do when another revision takes over.
type SupersededAction string

// The values of --on-superseded.
const (
	SupersededFail   SupersededAction = "fail"
	SupersededFollow SupersededAction = "follow"
)

// Policy holds the user's settings. Start from [DefaultPolicy]; each field means what the flag of that
// name means.
type Policy struct {
	// ProgressDeadline is the longest time without progress. Zero leaves it to the workload.
	ProgressDeadline time.Duration
	// DefaultProgressDeadline is for a workload that has chosen none. DeadlineSource names where either was set.
	DefaultProgressDeadline time.Duration
	DeadlineSource          string
	// Enforced names the flags whose values no annotation replaces.
	Enforced []string
	OnPause  PauseAction
	// PauseTimeout and QueueTimeout limit one pause and one wait for admission. Zero is no limit.
	PauseTimeout time.Duration
	QueueTimeout time.Duration
	// PauseCutoff has no flag. From this time of the run on, no pause is waited for. Zero is never.
	PauseCutoff time.Duration
	FailFast    bool
	FaultGrace  time.Duration
	// StableFor is how long the rollout must stay complete. Nil asks only that containers with no probe,
	// or with a recent crash, show that they stay up.
	StableFor   *time.Duration
	WaitOldPods bool
	// MinAvailable is a count such as "3" or a percentage such as "80%". Empty is "100%".
	MinAvailable  string
	ExpectImages  []string
	Revision      string
	AfterRevision string
	// FirstRevisionOnly is an --after-revision that was given empty: nothing ran before the deploy.
	FirstRevisionOnly bool
	// ExpectManifest holds a target that came from a manifest until its live images agree with the manifest's.
	ExpectManifest bool
	// AllowEmpty accepts a DaemonSet that no longer matches any node.
	AllowEmpty    bool
	OnSuperseded  SupersededAction
	AppearTimeout time.Duration
	// NoImageGrace has no flag. It ends the wait at the first failed pull, as Argo Rollouts does for a metric's Job.
	NoImageGrace bool
	// FirstReleaseProof has no flag. It is for a recording of the first release, which stops too early for the
	// waits that were added since: that release took a probe, or any minReadySeconds, as proof that a container stays up.
	FirstReleaseProof bool
}

// DefaultPolicy returns the command line's defaults.
func DefaultPolicy() Policy {
	return Policy{
		OnPause:        PauseWait,
		PauseTimeout:   time.Hour,
		QueueTimeout:   time.Hour,
		FailFast:       true,
		FaultGrace:     DefaultFaultGrace,
		MinAvailable:   "100%",
		OnSuperseded:   SupersededFail,
		ExpectManifest: true,
	}
}

// Validate reports the first setting that makes no sense, by its flag's name.
func (p Policy) Validate() error {
	for _, d := range []struct {
		flag  string
		value *time.Duration
	}{
		{"progress-deadline", &p.ProgressDeadline}, {"progress-deadline", &p.DefaultProgressDeadline},
		{"pause-timeout", &p.PauseTimeout},
		{"queue-timeout", &p.QueueTimeout}, {"fault-grace", &p.FaultGrace},
		{"stable-for", p.StableFor}, {"appear-timeout", &p.AppearTimeout},
	} {
		if d.value != nil && *d.value < 0 {
			return fmt.Errorf("--%s must not be negative, got %s", d.flag, *d.value)
		}
	}
	if p.OnPause != PauseWait && p.OnPause != PauseSucceed && p.OnPause != PauseFail && p.OnPause != PausePromote {
		return fmt.Errorf("--on-pause must be wait, succeed, fail or promote, got %q", p.OnPause)
	}
	if p.OnSuperseded != SupersededFail && p.OnSuperseded != SupersededFollow {
		return fmt.Errorf("--on-superseded must be fail or follow, got %q", p.OnSuperseded)
	}
	if p.Revision != "" && p.AfterRevision != "" {
		return errors.New("--revision and --after-revision cannot be used together")
	}
	for _, image := range p.ExpectImages {
		if image == "" || strings.ContainsAny(image, " \t\r\n") || strings.HasSuffix(image, ":") || strings.HasSuffix(image, "@") {
			return fmt.Errorf("--expect-image must be one image with a whole tag or digest, such as shop/web:1.4.2, got %q", image)
		}
	}
	_, err := parseShare(p.MinAvailable)
	return err
}

// share is a count or a percentage of the desired replicas.
type share struct {
	amount  int
	percent bool
}

var everyReplica = share{100, true}

func parseShare(text string) (share, error) {
	if text == "" {
		return everyReplica, nil
	}
	digits, percent := strings.CutSuffix(text, "%")
	amount, err := strconv.Atoi(digits)
	if err != nil || amount < 1 || percent && amount > 100 {
		return everyReplica, fmt.Errorf("--min-available must be a count of at least 1 or a percentage from 1%% to 100%%, got %q", text)
	}
	return share{amount, percent}, nil
}

// of rounds a percentage up, and never asks for more than there is.
func (s share) of(total int) int {
	if s.percent {
		return (total*s.amount + 99) / 100
	}
	return min(s.amount, total)
}
