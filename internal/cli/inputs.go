package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
)

// inputFiles lists the files that the run or its deploy command may read. They need not exist.
func (in *invocation) inputFiles() []string {
	files := []string{"/dev/stdin"}
	if !in.takesTargets {
		files = append(files, in.args...)
	}
	for _, word := range in.deployCommand {
		files = append(files, pathIn(word))
	}
	var kubeconfigs []string
	for _, s := range in.settings {
		switch {
		case s.flag.Name == "filename":
			files = append(files, manifestFiles(s.value, in.isRecursive())...)
		case s.flag.Name == "kubeconfig":
			kubeconfigs = append(kubeconfigs, s.value)
		case s.flag.Annotations[inputAnnotation] != nil:
			files = append(files, s.value)
		}
	}
	return append(files, kubeconfig.Files(kubeconfigs...)...)
}

// isRecursive goes by the settings, because the flags are not set when the input is bad.
func (in *invocation) isRecursive() bool {
	return slices.ContainsFunc(in.settings, func(s setting) bool {
		return s.flag.Name == "recursive" && s.value != "false"
	})
}

// pathIn returns the part of an argument that could be a path: the value of --flag=value, or else all of it.
func pathIn(arg string) string {
	if _, value, found := strings.Cut(arg, "="); found && strings.HasPrefix(arg, "-") {
		return value
	}
	return arg
}

// manifestFiles returns the path of a -f, and for a folder the manifests in it.
func manifestFiles(path string, recursive bool) []string {
	files := []string{path}
	entries, _ := os.ReadDir(path) // A file has none, and the run reports a folder that cannot be read.
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		switch {
		case entry.IsDir() && recursive:
			files = append(files, manifestFiles(inner, recursive)...)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(inner)):
			files = append(files, inner)
		}
	}
	return files
}
