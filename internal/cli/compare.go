package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
)

func bindCompareFlags(flags *pflag.FlagSet, a *gate.Analysis) {
	section(flags, analysisSection, func(f *pflag.FlagSet) {
		f.BoolVar(&a.Compare, "compare", false, "Fail if the new pods have more errors or are slower than the old ones")
		f.StringVar(&a.Prometheus, "prometheus", "", "The `URL` of the Prometheus that --compare reads")
		f.BoolVar(&a.ViaCluster, "via-cluster", false,
			"Reach metric providers at NAME.NAMESPACE[.svc] through the API server's service proxy")
		f.Var(optionalDuration(&a.WarmUp), "warm-up", "How long after a pod starts --compare ignores its requests")
		f.StringVar(&a.MaxErrorIncrease, "max-error-increase", "",
			"The percentage `points` by which the error rate may rise, or half the old rate if that is more")
		f.StringVar(&a.MaxLatencyIncrease, "max-latency-increase", "",
			"The `percentage` by which the mean latency and its 95th percentile may rise")
		f.Lookup("warm-up").DefValue = phrase.Duration(analysis.DefaultWarmUp)
		f.Lookup("max-error-increase").DefValue = analysis.DefaultMaxErrorIncrease
		f.Lookup("max-latency-increase").DefValue = analysis.DefaultMaxLatencyIncrease
		mark(f, secretAnnotation, "prometheus")
	})
}

// bindNamedPodFlags declares what stands in for the targets and the rollout, in a comparison that has neither.
func bindNamedPodFlags(flags *pflag.FlagSet, a *gate.Analysis) {
	setSince := func(text string) error {
		since, err := time.Parse(time.RFC3339, strings.TrimSpace(text))
		if err != nil {
			return errors.New("must be a time with its zone, such as 2026-12-18T14:05:00Z")
		}
		a.Since = since
		return nil
	}
	section(flags, analysisSection, func(f *pflag.FlagSet) {
		f.StringVar(&a.NewPods, "new-pods", "", "A regular `expression` for the whole names of the new pods")
		f.StringVar(&a.OldPods, "old-pods", "", "A regular `expression` for the whole names of the old pods")
		f.Var(funcValue{kind: "string", set: setSince}, "since", "Compare past traffic from this `time` on, without waiting")
	})
}
