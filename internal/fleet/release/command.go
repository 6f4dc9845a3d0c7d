package release

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

var (
	// inertPrograms bring nothing into a release but their own arguments.
	inertPrograms = []string{":", "[", "echo", "exit", "false", "mkdir", "printf", "return", "set", "shift", "sleep", "test", "touch", "true", "wait"}
	shells        = []string{"bash", "dash", "sh"}
	// repeatableVerbs do the same each time that they get the same input, unlike "rollout restart" or "delete".
	repeatableVerbs = []string{"annotate", "apply", "config", "label", "patch", "scale", "set", "version", "wait"}
)

// command adds what a command reads. Any program that is not known here could read anything.
func (s *scan) command(words []string) {
	if len(words) == 0 {
		return
	}
	name, args := strings.TrimSuffix(filepath.Base(words[0]), ".exe"), words[1:]
	switch {
	case name == "kubectl":
		s.kubectl(args)
	case !s.readsScripts, slices.Contains(inertPrograms, words[0]), s.seen[words[0]]:
	case name == "exec":
		s.command(args)
	case name == "cat":
		for _, path := range args {
			s.path(path, false)
		}
	case slices.Contains(shells, name):
		s.shell(args)
	default:
		s.executable(words[0])
	}
}

func (s *scan) kubectl(args []string) {
	flags := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	files := flags.StringSliceP("filename", "f", nil, "")
	recursive := flags.BoolP("recursive", "R", false, "")
	kustomization := flags.StringP("kustomize", "k", "", "")
	patch := flags.String("patch-file", "-", "")
	// Declared so that the "f" of "-nfront" is not taken for a flag.
	for _, name := range []string{"namespace", "output", "patch"} {
		flags.StringP(name, name[:1], "", "")
	}
	switch err := flags.Parse(args); {
	case err != nil, slices.ContainsFunc(flags.Args(), func(arg string) bool { return strings.HasPrefix(arg, unknownValue) }):
		s.doubt("kubectl's arguments are not known ahead of time")
	case !slices.Contains(repeatableVerbs, flags.Arg(0)):
		s.doubt("kubectl %s may act differently each time", flags.Arg(0))
	case *kustomization != "":
		s.doubt("a kustomization may read from anywhere")
	}
	for _, path := range append(*files, *patch) {
		s.path(path, *recursive)
	}
}
