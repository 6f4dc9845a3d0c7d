package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// reportFlags name the files and the folder that a verdict is written to.
var reportFlags = []string{"result-file", "summary-file", "junit-file", "html-file", "results-dir"}

func namesInput(flag *pflag.Flag) bool {
	return flag.Annotations[inputAnnotation] != nil || flag.Name == "filename" || flag.Name == "kubeconfig"
}

func namesOutput(flag *pflag.Flag) bool {
	return slices.Contains(reportFlags, flag.Name) || flag.Name == "record" || flag.Name == "record-dir"
}

// expandHome does for a path what no shell has done in a file, a variable or --flag=~/path.
func expandHome(flag *pflag.Flag, value string) string {
	inHome := value == "~" || strings.HasPrefix(value, "~/")
	if !inHome || !namesInput(flag) && !namesOutput(flag) {
		return value
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return value
	}
	return filepath.Join(home, value[1:])
}
