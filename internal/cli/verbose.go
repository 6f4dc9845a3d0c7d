package cli

import (
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// bindVerboseFlag takes -v alone, and with a level as kubectl does.
func bindVerboseFlag(flags *pflag.FlagSet, verbose *bool) {
	value := funcValue{kind: "bool", initial: "false", set: func(text string) (err error) {
		if level, notLevel := strconv.Atoi(text); notLevel == nil {
			*verbose = level > 0
			return nil
		}
		*verbose, err = strconv.ParseBool(text)
		return err
	}}
	flags.VarPF(value, "verbose", "v", "Log each request to the API server, and each retry").NoOptDefVal = "true"
	kubectls := flags.VarPF(value, "v", "", "")
	kubectls.NoOptDefVal = "true"
	kubectls.Hidden = true
	annotate(kubectls, ignoredAnnotation, "true")
}

// joinVerbosity rewrites kubectl's "-v 6" and "-v6" as "-v=6", the only way to give a switch a value.
func joinVerbosity(args []string) []string {
	isLevel := func(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		level, isShort := strings.CutPrefix(args[i], "-v")
		switch {
		case isShort && isLevel(level):
			args[i] = "-v=" + level
		case (args[i] == "-v" || args[i] == "--v") && i+1 < len(args) && isLevel(args[i+1]):
			args = slices.Replace(args, i, i+2, "-v="+args[i+1])
		}
	}
	return args
}

func (c *connectionFlags) logger(to io.Writer) *slog.Logger {
	level := slog.LevelError
	if c.verbose {
		level = slog.LevelDebug
	}
	return slog.New(slog.NewTextHandler(to, &slog.HandlerOptions{Level: level}))
}
