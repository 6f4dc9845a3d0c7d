package cli

import (
	"context"
	"time"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/notify"
	"github.com/rollout-gate/rollout-gate/internal/report"
	"github.com/rollout-gate/rollout-gate/internal/shutdown"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (o *outputFlags) bindNotify(flags *pflag.FlagSet) {
	add := func(text string) error {
		webhook, err := notify.Parse(text)
		if err == nil {
			o.webhooks = append(o.webhooks, webhook)
		}
		return err
	}
	flags.Var(funcValue{kind: "stringArray", set: add}, "notify",
		"Post the verdict to this `URL` as JSON, or as a Slack message if it starts with slack+https://")
	mark(flags, secretAnnotation, "notify")
}

// addWebhooks has the verdict posted, unless it is that of a dry run, which would read as a release.
func (in *invocation) addWebhooks(ctx context.Context, to *report.Destinations) {
	for _, webhook := range in.output.webhooks {
		to.Secrets = append(to.Secrets, webhook.Secrets()...)
	}
	dryRun, _ := in.flags.GetBool("dry-run") // Most commands have none.
	if dryRun || len(in.output.webhooks) == 0 {
		return
	}
	to.Notify = func(r *result.Result) []string {
		if r.Outcome == result.Unreachable && in.tries.afterUnreachable > 0 {
			return nil // The step is about to run again, and only its last verdict is news.
		}
		// A canceled run is news too, so a signal only shortens the time for it.
		limited, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		stop := context.AfterFunc(ctx, func() { time.AfterFunc(shutdown.Notify, cancel) })
		defer stop()
		return notify.Send(limited, in.output.webhooks, r)
	}
}
