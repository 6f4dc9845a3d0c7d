package githubaction

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A mount is one of the runner's folders, which the container action sees at another path.
type mount struct{ onRunner, inContainer string }

// readMounts reads lines such as RUNNER_TEMP=/home/runner/work/_temp. The variable that a line names holds the
// folder's path in the container.
func readMounts(getenv func(string) string) []mount {
	var mounts []mount
	for line := range strings.Lines(getenv(foldersVariable)) {
		variable, onRunner, _ := strings.Cut(strings.TrimSpace(line), "=")
		if inContainer := getenv(variable); filepath.IsAbs(onRunner) && filepath.IsAbs(inContainer) {
			mounts = append(mounts, mount{onRunner: filepath.Clean(onRunner), inContainer: filepath.Clean(inContainer)})
		}
	}
	return mounts
}

// link makes the runner's path lead to the folder. The runner rewrites a path only at the start of a variable, which
// misses a flag's value, the later lines of a list, and every path inside a kubeconfig or a settings file.
func (m mount) link() {
	// If either call fails, the path is there already or cannot be written, which is reported where it is used.
	_ = os.MkdirAll(filepath.Dir(m.onRunner), 0o755)
	_ = os.Symlink(m.inContainer, m.onRunner)
}

// CheckKept refuses a path to write to that would be deleted with the container.
func (s Step) CheckKept(path string) error {
	if len(s.mounts) == 0 {
		return nil
	}
	// The runner mounts three more folders, one of which holds the job summary.
	kept := []string{"/github/home", "/github/workflow", "/github/file_commands", "/dev", "/proc"}
	for _, m := range s.mounts {
		kept = append(kept, m.onRunner, m.inContainer)
	}
	absolute, err := filepath.Abs(path)
	if err != nil || slices.ContainsFunc(kept, func(folder string) bool { return isWithin(folder, absolute) }) {
		return err
	}
	return fmt.Errorf("%s would be deleted with the action's container; use a path in the workspace or under runner.temp", path)
}

// OnRunner returns the path at which later steps find a file.
func (s Step) OnRunner(path string) string {
	for _, m := range s.mounts {
		if isWithin(m.inContainer, path) {
			return m.onRunner + strings.TrimPrefix(path, m.inContainer)
		}
	}
	return path
}

// giveToRunner hands a folder and those above it to the owner of their mount. The container runs as root, and a
// self-hosted runner could not clear root's folders away.
func (s Step) giveToRunner(folder string) {
	for _, m := range s.mounts {
		for path := folder; path != m.inContainer && isWithin(m.inContainer, path); path = filepath.Dir(path) {
			copyOwner(m.inContainer, path)
		}
	}
}

func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
