package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
)

// inputFiles lists the files that the run or its deploy command may read. They need not exist.
// Stray words are those of a command line that could not be read.
func (in *invocation) inputFiles(strayWords []string) []string {
	files := []string{"/dev/stdin"}
	if !in.takesTargets {
		files = append(files, in.args...)
	}
	mentioned := pathsIn(slices.Concat(in.deployCommand, strayWords))
	inFolders := in.outputsBelow(mentioned)
	var kubeconfigs []string
	for _, s := range in.settings {
		switch {
		case s.flag.Name == "filename":
			files = append(files, s.value)
			inFolders = append(inFolders, manifestsIn(s.value, in.isRecursive())...)
		case s.flag.Name == "kubeconfig":
			kubeconfigs = append(kubeconfigs, s.value)
		case s.flag.Annotations[inputAnnotation] != nil:
			files = append(files, s.value)
		}
	}
	// What an earlier run wrote into a folder is no manifest. It is removed before the folder is read.
	for _, output := range in.outputFiles() {
		if len(inFolders) > 0 && isEarlierOutput(output) {
			inFolders = slices.DeleteFunc(inFolders, func(file string) bool { return sink.SameFile(file, output) })
		}
	}
	return slices.Concat(files, mentioned, inFolders, kubeconfig.Files(kubeconfigs...))
}

func (in *invocation) outputFiles() []string {
	var paths []string
	for _, s := range in.settings {
		if namesOutput(s.flag) {
			paths = append(paths, s.value)
		}
	}
	return paths
}

// isRecursive goes by the settings, because the flags are not set when the input is bad.
func (in *invocation) isRecursive() bool {
	return slices.ContainsFunc(in.settings, func(s setting) bool {
		return s.flag.Name == "recursive" && s.value != "false"
	})
}

// pathsIn returns each part of a command's words that could be a path, as in -fa.yaml, --values=a.yaml,b.yaml
// or a line for a shell. A pattern stands for its folder.
func pathsIn(words []string) []string {
	isSeparator := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`=,;|&<>()"'@`, c) }
	var paths []string
	for _, word := range words {
		_, value, _ := strings.Cut(word, "=")
		paths = append(paths, word, value)
		for part := range strings.FieldsFuncSeq(word, isSeparator) {
			if strings.Contains(part, "*") {
				part = filepath.Dir(part)
			}
			paths = append(paths, strings.TrimPrefix(part, "-f"))
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// outputsBelow returns the outputs that would replace a manifest at any depth of the folders, such as a chart's.
// It lists no folder, since one of them may be a whole checkout.
func (in *invocation) outputsBelow(folders []string) []string {
	return slices.DeleteFunc(in.outputFiles(), func(output string) bool {
		path := realPath(output)
		holdsIt := func(folder string) bool {
			folder = realPath(folder)
			return folder != "" && strings.HasPrefix(path, folder+string(filepath.Separator))
		}
		return !isManifestName(path) || !slices.ContainsFunc(folders, holdsIt)
	})
}

// realPath returns the absolute path with no links, or "" if there is nothing there.
func realPath(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

// isEarlierOutput reports whether a file is empty, or is a result or a recording. No other output is JSON or YAML.
func isEarlierOutput(path string) bool {
	// Opening a pipe would block.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var first struct{ Outcome, Format string }
	err = json.NewDecoder(file).Decode(&first)
	return errors.Is(err, io.EOF) || first.Outcome != "" || first.Format == record.Format
}

func isManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path))
}

// manifestsIn returns the manifests that a -f reads from a folder.
func manifestsIn(folder string, recursive bool) []string {
	var files []string
	entries, _ := os.ReadDir(folder) // A file has none, and the run reports a folder that cannot be read.
	for _, entry := range entries {
		inner := filepath.Join(folder, entry.Name())
		switch {
		case entry.IsDir() && recursive:
			files = append(files, manifestsIn(inner, recursive)...)
		case isManifestName(inner):
			files = append(files, inner)
		}
	}
	return files
}
