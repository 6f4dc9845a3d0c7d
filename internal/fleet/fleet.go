package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-gate/rollout-gate/internal/fleet/deploy"
	"github.com/rollout-gate/rollout-gate/internal/manifest"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Options describe a run through a fleet.
type Options struct {
	PlanFile, StateFile, Release, RecordDir string
	// Command deploys to one cluster, in the environment Environ. Without one, clusters are only gated.
	Command, Environ []string
	// Output returns where one cluster's command prints.
	Output func(prefix string) io.WriteCloser

	// Gate applies to each cluster, except that Timeout and OnUpdate are the whole run's, and that
	// Cluster only supplies the kubeconfig.
	Gate gate.Options
	// Overrides apply to every context of that kubeconfig.
	Overrides clientcmd.ConfigOverrides
}

// Fleet is a run whose input has been checked.
type Fleet struct {
	Plan *Plan

	options  Options
	started  time.Time
	contexts *contexts
	command  deploy.Command
	// stdin holds the manifests of "-f -", which every cluster's command and gate read.
	stdin   []byte
	journal *journal
	// wait and status are those of package gate. Tests of the time rules replace them.
	wait, status func(context.Context, gate.Options) result.Result
}

// New checks all input. It runs no command, contacts no cluster and leaves the state as it is.
func New(ctx context.Context, options Options) (*Fleet, error) {
	f := &Fleet{
		options: options, started: time.Now(), wait: gate.Wait, status: gate.Status,
		command: deploy.Command{Words: options.Command, Environ: options.Environ, TailLines: options.Gate.LogLines},
	}
	var err error
	if f.Plan, err = LoadPlan(options.PlanFile); err != nil {
		return nil, err
	}
	if f.contexts, err = loadContexts(options.Gate.Cluster, options.Overrides, f.Plan); err != nil {
		return nil, err
	}
	if err := f.checkOptions(); err != nil {
		return nil, err
	}
	if err := f.checkGate(ctx); err != nil {
		return nil, err
	}
	f.command.Stdin = f.stdin
	if options.StateFile != "" {
		if f.journal, err = f.openJournal(); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *Fleet) checkOptions() error {
	if f.options.Release != "" && f.options.StateFile == "" {
		return errors.New("--release names the release in a state file, so it needs --state")
	}
	if f.options.RecordDir != "" {
		if _, err := sink.Prepare(f.recordingPath(f.firstCluster().Name)); err != nil {
			return fmt.Errorf("--record-dir %s cannot be written: %w", f.options.RecordDir, err)
		}
	}
	if f.deploys() {
		return f.command.Check()
	}
	return nil
}

func (f *Fleet) checkGate(ctx context.Context) (err error) {
	for _, path := range f.gateFiles() {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a pipe or a device, but is read again for each cluster: save it to a file, or pass manifests with -f -", path)
		}
	}
	if targets := f.options.Gate.Targets; slices.Contains(targets.Filenames, "-") {
		// One byte beyond the limit is kept, for the manifest reader to refuse.
		if f.stdin, err = io.ReadAll(io.LimitReader(targets.Stdin, manifest.MaxBytes+1)); err != nil {
			return manifest.FileError("standard input", err)
		}
	}
	options := f.gateOptions(f.firstCluster())
	options.Timeout = f.options.Gate.Timeout
	return gate.Check(ctx, options)
}

// gateFiles lists the local files and folders that the gate reads.
func (f *Fleet) gateFiles() []string {
	g := f.options.Gate
	return slices.DeleteFunc(slices.Concat(g.Targets.Filenames, g.RuleFiles, g.Analysis.Templates), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

func (f *Fleet) deploys() bool { return len(f.command.Words) > 0 }

func (f *Fleet) firstCluster() Member { return f.Plan.stages[0].members[0] }

// recordingPath escapes the slashes and colons that contexts often have.
func (f *Fleet) recordingPath(cluster string) string {
	return filepath.Join(f.options.RecordDir, url.QueryEscape(cluster)+".jsonl")
}

func (f *Fleet) gateOptions(cluster Member) gate.Options {
	options := f.options.Gate
	options.Cluster, options.Targets.Stdin = f.contexts.connection(cluster.Name), bytes.NewReader(f.stdin)
	options.Soak, options.Timeout, options.OnUpdate = f.Plan.soak, 0, nil
	options.Analysis.Args = slices.Clone(options.Analysis.Args)
	for i, arg := range options.Analysis.Args {
		options.Analysis.Args[i] = strings.NewReplacer("{cluster}", cluster.Name, "{group}", cluster.Group).Replace(arg)
	}
	return options
}

// DryRun returns the result of a run that starts nothing.
func (f *Fleet) DryRun() result.Result {
	waves := f.Plan.waves()
	r := result.New(result.Verdict{Outcome: result.Succeeded, Reason: "DryRun", Message: fmt.Sprintf(
		"dry run: nothing was started; the plan takes %s in %s", words.Count(f.Plan.size, "cluster"), words.Count(len(waves), "wave"))}, f.started, time.Now())
	r.Warnings = append(r.Warnings, f.journal.remarks()...)
	for i, wave := range waves {
		for _, member := range wave.members {
			c := newCluster(member, f.journal.earlier(member.Name))
			if c.status.finished() {
				c.report.Message = "finished earlier, and left out if it has not changed"
			}
			c.report.Message = words.Join("; ", fmt.Sprintf("wave %d", i+1), c.report.Message)
			r.Clusters = append(r.Clusters, c.report)
		}
	}
	return r
}
