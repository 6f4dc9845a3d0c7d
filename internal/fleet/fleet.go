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

	"github.com/rollout-gate/rollout-gate/internal/deploy"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Options describe a run through a fleet.
type Options struct {
	// PlanFile lists the clusters and the strategy.
	PlanFile string
	// StateFile, if set, keeps each cluster's status so that a later run can resume.
	StateFile string
	// Release is the user's name for the release in StateFile.
	Release string
	// RecordDir, if set, receives a recording of each cluster.
	RecordDir string

	// Command deploys to one cluster. Without one, clusters are only gated.
	Command []string
	// Environ is the command's environment.
	Environ []string
	// Output returns where one cluster's command prints.
	Output func(prefix string) io.WriteCloser

	// Kubeconfig has a context for each cluster.
	Kubeconfig clientcmd.ClientConfig
	// Overrides apply to every context.
	Overrides clientcmd.ConfigOverrides
	// Gate applies to each cluster, except that Timeout and OnUpdate are the whole run's, and that its
	// connection is not used.
	Gate gate.Options
}

// Fleet is a run whose input has been checked.
type Fleet struct {
	Plan *Plan

	options  Options
	started  time.Time
	contexts *contexts
	command  deploy.Command
	// stdin holds the manifests of "-f -", which every cluster's command and gate read.
	stdin []byte
	state *stateFile
	// statusReads holds a token for each read of a cluster's status that is under way.
	statusReads chan struct{}

	// wait and status are those of package gate. Tests of the time rules replace them.
	wait   func(context.Context, gate.Options) result.Result
	status func(context.Context, gate.Options) result.Result
}

// New checks all input. It runs no command, contacts no cluster and leaves the state as it is.
func New(ctx context.Context, options Options) (*Fleet, error) {
	f := &Fleet{
		options:     options,
		started:     time.Now(),
		command:     deploy.Command{Words: options.Command, Environ: options.Environ, TailLines: options.Gate.LogLines},
		statusReads: make(chan struct{}, maxStatusReads),
		wait:        gate.Wait,
		status:      gate.Status,
	}
	var err error
	f.Plan, err = LoadPlan(options.PlanFile)
	if err != nil {
		return nil, err
	}
	f.contexts, err = loadContexts(options.Kubeconfig, options.Overrides, f.Plan)
	if err != nil {
		return nil, err
	}
	if err := f.checkOptions(); err != nil {
		return nil, err
	}
	if err := f.readManifestInput(); err != nil {
		return nil, err
	}
	if err := f.readRulesAndTemplates(); err != nil {
		return nil, err
	}
	first := f.gateOptions(f.Plan.tiers[0].members[0])
	first.Timeout = options.Gate.Timeout
	if err := gate.Check(ctx, first); err != nil {
		return nil, err
	}
	if err := f.learnSecrets(first); err != nil {
		return nil, err
	}
	f.state, err = f.openStateFile()
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Fleet) checkOptions() error {
	if f.options.Release != "" && f.options.StateFile == "" {
		return errors.New("--release names the release in a state file, so it needs --state")
	}
	if f.options.RecordDir != "" {
		if err := checkWritable(f.options.RecordDir); err != nil {
			return fmt.Errorf("--record-dir %s cannot be written: %w", f.options.RecordDir, err)
		}
	}
	if f.hasCommand() {
		return f.command.Check()
	}
	return nil
}

// readManifestInput reads "-f -". Manifest files stay on disk, where the deploy command reads them too.
func (f *Fleet) readManifestInput() error {
	targets := f.options.Gate.Targets
	for _, path := range targets.Filenames {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is a pipe or a device, but is read again for each cluster: "+
				"save it to a file, or pass it with -f -", path)
		}
	}
	if !slices.Contains(targets.Filenames, "-") {
		return nil
	}
	var err error
	f.stdin, err = readDocuments(targets.Stdin)
	if err != nil {
		return yamldoc.FileError("standard input", err)
	}
	f.command.Stdin = f.stdin
	return nil
}

// learnSecrets keeps the manifests' credentials out of the command's output.
func (f *Fleet) learnSecrets(first gate.Options) error {
	if !f.hasCommand() {
		return nil
	}
	first.Targets.Stdin = bytes.NewReader(f.stdin)
	request, err := target.Parse(target.Spec(first.Targets))
	if err != nil {
		return err
	}
	f.command.Redactor = redact.New()
	f.command.Redactor.AddPublic(first.Namespace)
	request.AddSecrets(f.command.Redactor)
	return nil
}

// readRulesAndTemplates reads each file once, so that every cluster is judged by the same checks.
func (f *Fleet) readRulesAndTemplates() error {
	options := &f.options.Gate
	templateFiles := slices.DeleteFunc(slices.Clone(options.Analysis.Templates), isNoFile)
	names := slices.Concat(options.RuleFiles, templateFiles)
	slices.Sort(names)
	options.Files = map[string][]byte{}
	for _, name := range slices.Compact(names) {
		file, err := os.Open(name)
		if err != nil {
			return yamldoc.FileError(name, err)
		}
		options.Files[name], err = readDocuments(file)
		_ = file.Close() // It was only read.
		if err != nil {
			return yamldoc.FileError(name, err)
		}
	}
	return nil
}

// isNoFile picks the templates that the gate looks up in the cluster, or else reports as missing.
func isNoFile(name string) bool {
	_, err := os.Stat(name)
	return err != nil
}

// readDocuments keeps one byte beyond the limit on a file's size, for the gate to refuse.
func readDocuments(input io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(input, yamldoc.MaxBytes+1))
}

func (f *Fleet) hasCommand() bool { return len(f.command.Words) > 0 }

// recordingPath escapes the slashes and colons that contexts often have.
func (f *Fleet) recordingPath(cluster string) string {
	return filepath.Join(f.options.RecordDir, url.QueryEscape(cluster)+".jsonl")
}

func (f *Fleet) gateOptions(cluster Member) gate.Options {
	options := f.options.Gate
	connection := f.contexts.connect(cluster.Name)
	options.Config = connection.Config
	options.Namespace = connection.Namespace
	options.Connection = connection.Connection
	options.Targets.Stdin = bytes.NewReader(f.stdin)
	options.Soak = f.Plan.soak
	options.Timeout = 0
	if cutoff := options.Policy.PauseCutoff; cutoff > 0 {
		// A cluster's run begins later than the fleet's.
		options.Policy.PauseCutoff = max(cutoff-time.Since(f.started), time.Nanosecond)
	}
	options.OnUpdate = nil
	// The fleet rolls a cluster back itself, since the plan's deadline must not cut that short.
	options.OnFailure = gate.FailureReport
	options.OnRollback = nil

	placeholders := strings.NewReplacer("{cluster}", cluster.Name, "{group}", cluster.Group)
	for _, args := range []*[]string{&options.Analysis.Args, &options.Analysis.DefaultArgs} {
		*args = slices.Clone(*args)
		for i, arg := range *args {
			(*args)[i] = placeholders.Replace(arg)
		}
	}
	return options
}

// newClusters returns the clusters in rollout order, as the state file left them.
func (f *Fleet) newClusters() []*cluster {
	var clusters []*cluster
	for i, wave := range f.Plan.waves() {
		for _, member := range wave.members {
			clusters = append(clusters, newCluster(member, i+1, f.state.earlier[member.Name]))
		}
	}
	return clusters
}

// DryRun returns the result of a run that starts nothing.
func (f *Fleet) DryRun() result.Result {
	message := fmt.Sprintf("dry run: nothing was started; the plan takes %s in %s",
		phrase.Count(f.Plan.size, "cluster"), phrase.Count(len(f.Plan.waves()), "wave"))
	r := result.New(result.Verdict{Outcome: result.Succeeded, Reason: reasonDryRun, Message: message}, f.started, time.Now())
	r.Warnings = append(r.Warnings, f.state.warnings...)
	for _, c := range f.newClusters() {
		if c.status.finished() {
			c.report.Message = "finished earlier, and left out if it has not changed"
		}
		c.report.Message = phrase.Join("; ", fmt.Sprintf("wave %d", c.wave), c.report.Message)
		r.Clusters = append(r.Clusters, c.report)
	}
	return r
}
