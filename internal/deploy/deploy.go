// Package deploy runs the user's deploy command against one cluster.
package deploy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Command is a deploy command.
type Command struct {
	// Words are the program and its arguments. The arguments may hold secrets, so no message shows them.
	Words   []string
	Environ []string
	// Stdin is given anew to each run.
	Stdin []byte
	// StdinFile, if set, takes the place of Stdin.
	StdinFile *os.File
	// Interrupt, once closed, asks the command to stop. It is then awaited, with all that it started, until the
	// run's context ends.
	Interrupt <-chan struct{}
	// TailLines is how much output a failure keeps.
	TailLines int
	// Redactor, if set, is the run's own, which knows further secrets that the output may quote.
	Redactor *redact.Redactor
}

// Cluster is where a command runs.
type Cluster struct {
	// Name and Group are set in a fleet.
	Name  string
	Group string
	// Kubeconfig holds only this cluster's context.
	Kubeconfig *clientcmdapi.Config
}

// Program is the name of the command's program.
func (c Command) Program() string { return filepath.Base(c.Words[0]) }

// Check reports a program that cannot be run.
func (c Command) Check() error {
	_, err := exec.LookPath(c.Words[0])
	switch {
	case err == nil:
		return nil
	case strings.ContainsAny(c.Words[0], " \t"):
		return errors.New("the deploy command's first word has spaces and names no program: " +
			"give each word on its own, or use sh -c")
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("the deploy command's program %q is not on the PATH%s", c.Words[0], MissingProgramAdvice())
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the deploy command's program %q does not exist", c.Words[0])
	default:
		return fmt.Errorf("the deploy command's program %q cannot be run: %w", c.Words[0], errors.Unwrap(err))
	}
}

// MissingProgramAdvice ends a message about a program that is not there. An image that lacks deploy tools says in a
// variable what to use instead.
func MissingProgramAdvice() string {
	if advice := os.Getenv("GATE_MISSING_PROGRAM_ADVICE"); advice != "" {
		return "; " + advice
	}
	return ""
}

// Run runs the command to its end, or stops it and its children when ctx is done. It returns why it failed, or nil.
func (c Command) Run(ctx context.Context, cluster Cluster, out io.Writer) *result.Cause {
	kubeconfig, err := writeKubeconfig(cluster.Kubeconfig)
	if err != nil {
		return c.NotStarted(err)
	}
	// The folder also takes the lock file that "kubectl config" makes.
	defer os.RemoveAll(filepath.Dir(kubeconfig))

	tail := &tailWriter{out: out, limit: c.TailLines}
	output := c.redactor(cluster).Writer(tail)
	process := exec.CommandContext(ctx, c.Words[0], c.Words[1:]...)
	process.Env = append(slices.DeleteFunc(slices.Clone(c.Environ), isGateSetting), "KUBECONFIG="+kubeconfig)
	if cluster.Name != "" {
		process.Env = append(process.Env, "ROLLOUT_GATE_FLEET_CLUSTER="+cluster.Name, "ROLLOUT_GATE_FLEET_GROUP="+cluster.Group)
	}
	process.Stdin = bytes.NewReader(c.Stdin)
	if c.StdinFile != nil {
		process.Stdin = c.StdinFile
	}
	err = runToEnd(ctx, process, c.Interrupt, output)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOEXEC) {
		// Check found the file, so what is missing is its interpreter.
		err = fmt.Errorf("%w; a script needs Unix line endings, and a #! line that names an installed program", err)
	}
	_ = output.Close()
	if err == nil {
		return nil
	}
	return c.failure(err, tail.String())
}

// NotStarted is the failure of a command whose connection could not be described.
func (c Command) NotStarted(err error) *result.Cause {
	return c.failure(fmt.Errorf("writing its kubeconfig: %w", err), "")
}

// isGateSetting picks the variables that would make a nested gate write this run's files or use its kubeconfig.
func isGateSetting(variable string) bool {
	return strings.HasPrefix(strings.ToUpper(variable), "ROLLOUT_GATE_")
}

func (c Command) failure(err error, tail string) *result.Cause {
	cause := result.Cause{Reason: result.ReasonCommandFailed, Count: 1, Pods: []string{}, LogTail: tail}
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case !ran:
		cause.Message = fmt.Sprintf("%s could not be started: %v", c.Program(), err)
	case exit.Exited():
		cause.ExitCode = new(exit.ExitCode())
		cause.Message = fmt.Sprintf("%s exited with code %d", c.Program(), exit.ExitCode())
	default:
		cause.Message = fmt.Sprintf("%s was ended by a %v", c.Program(), exit)
	}
	return &cause
}

func writeKubeconfig(config *clientcmdapi.Config) (string, error) {
	folder, err := os.MkdirTemp("", "rollout-gate-")
	if err != nil {
		return "", err
	}
	path, err := filepath.Abs(filepath.Join(folder, "kubeconfig"))
	if err == nil {
		err = clientcmd.WriteToFile(*config, path) // With mode 0600.
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return path, nil
}
