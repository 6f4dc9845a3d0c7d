package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/report"
)

// outputFlags say where the verdict goes.
type outputFlags struct {
	files  report.Destinations
	format string
}

func (o *outputFlags) bind(flags *pflag.FlagSet, records bool) {
	*o = outputFlags{format: "text"}
	section(flags, outputSection, func(f *pflag.FlagSet) {
		choice(f, &o.format, "output", "o", "Print the summary, or the result", "text", "json")
		f.StringVar(&o.files.ResultFile, "result-file", "", "Write the result, as JSON, to this `file`")
		f.StringVar(&o.files.SummaryFile, "summary-file", "", "Write the summary, as Markdown, to this `file`")
		f.StringVar(&o.files.JUnitFile, "junit-file", "", "Write a JUnit report to this `file`")
		f.StringVar(&o.files.ResultsDir, "results-dir", "", "Write outcome, reason, message and so on, a file each, to this `folder`")
		if records {
			f.StringVar(&o.files.RecordFile, "record", "", "Write what was observed to this `file`, for replay")
		}
	})
}

func (o *outputFlags) destinations(in *invocation) report.Destinations {
	destinations := o.files
	destinations.JSON = o.format == "json"
	destinations.Stdout, destinations.Stderr, destinations.Getenv = in.Stdout, in.Stderr, in.env.get
	return destinations
}

// salvageOutputFlags finds the output flags in input that could not be read as a whole.
func (in *invocation) salvageOutputFlags() {
	flags := newFlagSet()
	in.output.bind(flags, in.records)
	typed, extra := outputSettings(flags, in.Args), outputSettings(flags, in.env.extraArgs())
	for _, s := range slices.Concat(in.env.settings(flags), extra, typed) {
		_ = s.apply(flags) // The first error has been kept, and the other flags still count.
	}
}

// outputSettings reads each argument by itself, so that no fault before it can hide it.
func outputSettings(flags *pflag.FlagSet, args []string) []setting {
	var settings []setting
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		end := i + 1
		if end < len(args) && !strings.HasPrefix(args[end], "-") {
			end++
		}
		if found, err := scan(flags, args[i:end]); err == nil {
			settings = append(settings, found.settings...)
		}
	}
	return settings
}
