package release

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// inputOf returns the files and folders that a command names, and an error if it may read anything else.
func inputOf(command []string) (files []string, recursive bool, unverifiable error) {
	if len(command) == 0 {
		return nil, false, errors.New("there is no deploy command")
	}
	if program := filepath.Base(command[0]); strings.TrimSuffix(program, ".exe") != "kubectl" {
		return nil, false, fmt.Errorf("%s may read anything", program)
	}
	flags := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringSliceVarP(&files, "filename", "f", nil, "")
	flags.BoolVarP(&recursive, "recursive", "R", false, "")
	flags.StringP("kustomize", "k", "", "")
	// Declared so that the "f" of "-nfront" is not taken for a flag.
	flags.StringP("namespace", "n", "", "")
	err := flags.Parse(command[1:])
	// Other verbs read from the cluster, as "set env --from" does, or act anew each time, as "rollout restart" does.
	known := flags.Arg(0) == "apply" || flags.Arg(0) == "set" && flags.Arg(1) == "image"
	switch {
	case err != nil || !known:
		unverifiable = errors.New(`the command is not a plain "kubectl apply" or "kubectl set image"`)
	case flags.Changed("kustomize"):
		unverifiable = errors.New("a kustomization may read from anywhere")
	}
	// Standard input is one of the settings.
	return slices.DeleteFunc(files, func(path string) bool { return path == "-" }), recursive, unverifiable
}
