package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/notify"
	"github.com/rollout-gate/rollout-gate/internal/report"
)

// outputFlags say where the verdict goes.
type outputFlags struct {
	files    report.Destinations
	format   string
	webhooks []notify.Webhook
}

func (o *outputFlags) bind(flags *pflag.FlagSet, c command) {
	*o = outputFlags{format: "text"}
	section(flags, outputSection, func(f *pflag.FlagSet) {
		choice(f, &o.format, "output", "o", formatUsage, "text", "json")
		f.StringVar(&o.files.ResultFile, "result-file", "", "Write the JSON result to this `file`")
		f.StringVar(&o.files.SummaryFile, "summary-file", "", "Write a Markdown summary to this `file`")
		f.StringVar(&o.files.JUnitFile, "junit-file", "", "Write a JUnit report to this `file`")
		f.StringVar(&o.files.HTMLFile, "html-file", "", "Write an HTML report to this `file`")
		f.StringVar(&o.files.ResultsDir, "results-dir", "",
			"Write the outcome, reason, message and other short values to this `folder`, one file each")
		if !c.replays {
			o.bindNotify(f)
		}
		if c.records {
			f.StringVar(&o.files.RecordFile, "record", "", "Record what the gate observes in this `file`, for replay")
		}
	})
}

// destinations says where the outputs go, and which files they must leave alone.
func (in *invocation) destinations(strayWords []string) report.Destinations {
	to := in.output.files
	in.addActionReports(&to)
	to.JSON = in.output.format == "json"
	to.Stdout = in.Stdout
	to.Stderr = in.Stderr
	to.Getenv = in.env.get
	if in.asStep {
		to.TerminationLog = in.env.get(terminationLogVariable)
		to.ResultParameter = in.env.get(resultParameterVariable)
	}
	// Listing the inputs reads folders and kubeconfigs, which is wasted if no file is written.
	if to.WritesFiles() {
		to.Inputs = in.inputFiles(strayWords)
	}
	return to
}

// salvage recovers the settings from input that could not be read as a whole, and sets the output flags.
// It returns the words that belong to no known flag. Any of them may have been meant as an input file.
func (in *invocation) salvage() (strayWords []string) {
	all := everyFlag()
	extra := scanLeniently(all, in.env.extraArgs())
	typed := scanLeniently(all, in.Args)
	variables := in.env.settings(all)
	given := mergeSettings(typed.settings, extra.settings, slices.Clone(variables))
	files := in.readSettingsFiles(given).settings
	in.settings = slices.Concat(files, variables, extra.settings, typed.settings)

	outputs := newFlagSet()
	in.output.bind(outputs, in.command)
	applyAgain(outputs, below(in.fromFiles(given), given))

	strayWords = slices.Concat(typed.operands, extra.operands, in.env.lines(deployCommandVariable))
	for _, typo := range in.env.misspelled(all) {
		strayWords = append(strayWords, in.env.lines(typo.written)...)
	}
	return strayWords
}

// scanLeniently reads each flag by itself, so that no mistake before it can hide it. Whatever it cannot read
// becomes an operand.
func scanLeniently(flags *pflag.FlagSet, args []string) scanned {
	var found scanned
	for len(args) > 0 && args[0] != "--" {
		length := 1
		one, err := scan(flags, args[:length])
		if err != nil && len(args) > 1 && !strings.HasPrefix(args[1], "-") {
			length = 2
			one, err = scan(flags, args[:length])
		}
		if err != nil {
			one = scanned{operands: args[:length]}
		}
		found.settings = append(found.settings, one.settings...)
		found.operands = append(found.operands, one.operands...)
		args = args[length:]
	}
	found.operands = append(found.operands, args...)
	return found
}
