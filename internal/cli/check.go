package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
)

// errProblems ends a command that has printed what is wrong with the exit code of Error.
var errProblems = errors.New("the check found problems")

var checkCommand = command{
	name:         "check",
	operands:     targetOperands,
	takesTargets: true,
	records:      true,
	rehearses:    true,
	short:        "Check that wait would have what it needs, or print its Role",
	long: `Test what wait would need for the same input: the connection, permissions, metric providers and output paths.
It changes nothing, writes no output file and calls no webhook. The targets need not exist yet.

The exit code is 0 if every test passes, 9 if one finds a problem, and 2 for bad input.`,
	example: `  # Would the pipeline's account be able to gate this release?
  rollout-gate check helm/shop -n shop --as system:serviceaccount:shop:rollout-gate

  # The smallest Role that a run needs
  rollout-gate check -f app.yaml -n shop --print-role > role.yaml`,
	print: func(flags *pflag.FlagSet) printFunc {
		printRole := flags.Bool("print-role", false, "Print the smallest Roles that the run needs; the exit code is 9 if they may be incomplete")
		bindWatchFlag(flags)
		g := bindWaitFlags(flags)
		return func(ctx context.Context, in *invocation) error {
			options := g.given(in)
			g.connect(&options)
			log := in.newRedactor().Writer(in.Stderr)
			defer log.Close()
			options.Logger = g.connection.logger(log)
			readiness, err := gate.Preflight(ctx, options)
			switch {
			case err != nil:
				return err
			case *printRole:
				return in.printRoles(readiness)
			default:
				return in.printFindings(append(readiness.Findings, in.checkOutputs()...))
			}
		}
	},
}

func (in *invocation) printRoles(readiness gate.Readiness) error {
	fmt.Fprint(in.Stdout, readiness.Roles)
	redactor := in.newRedactor()
	for _, why := range readiness.Incomplete {
		printLine(in.Stderr, redactor, program+": the Role may be incomplete: "+why)
	}
	if len(readiness.Incomplete) > 0 {
		return errProblems
	}
	return nil
}

func (in *invocation) checkOutputs() []gate.Finding {
	var findings []gate.Finding
	add := func(message string, err error) {
		finding := gate.Finding{Topic: "output", Severity: gate.SeverityOK, Message: message}
		if err != nil {
			finding.Severity = gate.SeverityProblem
			finding.Message = err.Error()
		}
		findings = append(findings, finding)
	}
	for _, checked := range report.Check(in.destinations(nil)) {
		add(checked.Flag+" can be written", checked.Err)
	}
	if count := len(in.output.webhooks); count > 0 {
		message := fmt.Sprintf("--notify has %s, which check does not call", phrase.Count(count, "valid URL"))
		findings = append(findings, gate.Finding{Topic: "output", Severity: gate.SeverityNote, Message: message})
	}
	return findings
}

func (in *invocation) printFindings(findings []gate.Finding) error {
	redactor := in.newRedactor()
	problems := 0
	advice := ""
	for _, finding := range findings {
		printLine(in.Stdout, redactor, fmt.Sprintf("%-7s  %-10s  %s", finding.Severity, finding.Topic, finding.Message))
		if finding.Severity != gate.SeverityProblem {
			continue
		}
		problems++
		if finding.Topic == "permission" {
			advice = " Add --print-role for a Role that grants what is missing."
		}
	}
	if problems == 0 {
		fmt.Fprintln(in.Stdout, "\nReady.")
		return nil
	}
	fmt.Fprintf(in.Stdout, "\nNot ready: %s.%s\n", phrase.Count(problems, "problem"), advice)
	return errProblems
}
