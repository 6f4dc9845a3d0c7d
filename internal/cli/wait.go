package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const targetOperands = "[TYPE/NAME ... | TYPE [NAME ...]]"

var waitCommand = command{
	name:         "wait",
	operands:     targetOperands,
	takesTargets: true,
	records:      true,
	short:        "Follow rollouts to a verdict, then run any analysis",
	long: `Follow the targets, all at once, until they are complete or one of them fails. Then run any analysis.

A rollout may take as long as it needs while it makes progress. It fails after the progress deadline
passes without any, or sooner on a lasting fault such as a crash loop. Pauses, queueing and API outages
stop the clock. Nothing is rolled back unless you pass --on-failure=rollback.`,
	example: `  # In place of kubectl rollout status
  rollout-gate wait deploy/web -n shop

  # A Helm release, with reports for the pipeline
  rollout-gate wait helm/shop --result-file result.json --summary-file summary.md

  # By label, failing after two minutes with no progress
  rollout-gate wait -l app=shop --progress-deadline 2m

  # After a GitOps push, so that the old version cannot pass for the new one
  rollout-gate wait deploy/web --expect-image shop/web:1.4.2

  # Fail if the new version has more errors or is slower than the old one
  rollout-gate wait deploy/web --compare --prometheus http://prometheus.monitoring:9090 --via-cluster

  # Check the error rate once the rollout is complete
  rollout-gate wait deploy/web --analysis error-rate.yaml --arg address=http://prometheus:9090`,
	judge: func(flags *pflag.FlagSet) judgeFunc {
		watch := bindWatchFlag(flags)
		g := bindWaitFlags(flags)
		return func(ctx context.Context, in *invocation) result.Result {
			switch {
			case *watch:
				return g.runOnCluster(ctx, in, gate.Wait)
			case g.parsed.Analysis.Wanted():
				return invalid(errors.New("--watch=false judges once and runs no analysis: drop it, or --analysis and --compare"))
			case g.parsed.OnFailure == gate.FailureRollback || g.parsed.Policy.OnPause == gate.PausePromote:
				return invalid(errors.New("--watch=false judges once and never acts: drop it, or --on-failure=rollback and --on-pause=promote"))
			default:
				return g.runOnCluster(ctx, in, gate.Status)
			}
		}
	},
}

func bindWatchFlag(flags *pflag.FlagSet) *bool {
	return flags.BoolP("watch", "w", true, "Wait for a verdict; --watch=false is the same as status")
}

var statusCommand = command{
	name:         "status",
	operands:     targetOperands,
	takesTargets: true,
	records:      true,
	short:        "Judge rollouts once, without waiting",
	long: `Judge the targets as they are now. A rollout that is still in progress gives exit code 10.
To wait for it, as kubectl rollout status does, use wait.`,
	example: `  # How is it going?
  rollout-gate status deploy/web

  # Note the revisions before a deploy, then wait for the next ones
  rollout-gate status deploy/web deploy/api --results-dir before || true
  kubectl apply -f app.yaml
  rollout-gate wait deploy/web deploy/api --after-revision "$(cat before/revision)"`,
	judge: func(flags *pflag.FlagSet) judgeFunc {
		g := bindStatusFlags(flags)
		return func(ctx context.Context, in *invocation) result.Result {
			return g.runOnCluster(ctx, in, gate.Status)
		}
	},
}

var analyzeCommand = command{
	name:    "analyze",
	records: true,
	short:   "Run an analysis or a comparison with no rollout",
	long: `Run Argo Rollouts AnalysisTemplates, or compare two sets of pods, without waiting for a rollout. This needs
no controller, and no cluster unless a template is stored in one, reads a Secret or runs a Job.`,
	example: `  # A template from a file
  rollout-gate analyze --analysis health-check.yaml --arg url=http://web.shop/healthz

  # One from the cluster, whose metrics have an interval and no count
  rollout-gate analyze --analysis analysistemplate/latency -n shop --analysis-duration 10m

  # Would a comparison have caught last week's incident?
  rollout-gate analyze --compare --prometheus "$URL" -n shop \
    --new-pods 'web-7c9f-.*' --old-pods 'web-5d4b-.*' --since 2026-12-18T14:05:00Z`,
	judge: func(flags *pflag.FlagSet) judgeFunc {
		g := &gateFlags{parsed: gate.DefaultOptions()}
		flags.Var(duration(&g.parsed.Timeout), "timeout", timeoutUsage)
		flags.Var(duration(&g.parsed.OutageTimeout), "outage-timeout", outageUsage)
		bindLogLinesFlag(flags, &g.parsed)
		bindAnalysisFlags(flags, &g.parsed.Analysis)
		bindNamedPodFlags(flags, &g.parsed.Analysis)
		g.connection.bind(flags)
		return func(ctx context.Context, in *invocation) result.Result {
			if len(in.args) > 0 {
				const hint = "pass a template with --analysis, or use wait to follow a target first"
				return invalid(fmt.Errorf("analyze takes flags only, got %s: %s", quote(in.args[0]), hint))
			}
			return g.runOnCluster(ctx, in, gate.Analyze)
		}
	},
}
