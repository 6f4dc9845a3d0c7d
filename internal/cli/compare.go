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
		f.BoolVar(&a.Compare, "compare", false, "Judge the new pods' errors and latency against the old pods'")
		f.StringVar(&a.Prometheus, "prometheus", "", "The `URL` of the Prometheus that --compare reads")
		f.BoolVar(&a.ViaCluster, "via-cluster", false,
			"Reach each provider at NAME.NAMESPACE[.svc] through the API server, as from a runner outside the cluster")
		f.Var(optionalDuration(&a.WarmUp), "warm-up", "How much of a pod's start a comparison leaves out")
		f.StringVar(&a.MaxErrorIncrease, "max-error-increase", "",
			"The percentage `points` by which errors may rise; half the old rate is allowed if that is more")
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
		f.StringVar(&a.NewPods, "new-pods", "", "The new pods, as a regular `expression` on their whole names")
		f.StringVar(&a.OldPods, "old-pods", "", "The old pods, as a regular `expression` on their whole names")
		f.Var(funcValue{kind: "string", set: setSince}, "since", "Compare as a run that started at this `time` would have, without waiting")
	})
}
