package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/analysis/compare"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

// The defaults of a comparison.
const (
	DefaultCompareDuration    = 10 * time.Minute
	DefaultWarmUp             = time.Minute
	DefaultMaxErrorIncrease   = "0.5"
	DefaultMaxLatencyIncrease = "25%"
)

const comparisonFlags = "--prometheus, --warm-up, --max-error-increase, --max-latency-increase, --since"

// tunesComparison reports whether a setting that only a comparison reads differs from its default.
func (o Options) tunesComparison() bool {
	if o.ComparisonDefaults {
		return !o.Since.IsZero()
	}
	return o.Prometheus != "" || !o.Since.IsZero() || ptr.Deref(o.WarmUp, DefaultWarmUp) != DefaultWarmUp ||
		cmp.Or(o.MaxErrorIncrease, DefaultMaxErrorIncrease) != DefaultMaxErrorIncrease ||
		cmp.Or(o.MaxLatencyIncrease, DefaultMaxLatencyIncrease) != DefaultMaxLatencyIncrease
}

func (o Options) validateComparison() error {
	switch {
	case o.Compare && o.Prometheus == "":
		return errors.New("--compare needs --prometheus, the address of the Prometheus that scrapes the pods")
	case (o.NewPods == "") != (o.OldPods == ""):
		return errors.New("--new-pods and --old-pods go together")
	}
	if err := checkPodPattern("--new-pods", o.NewPods); err != nil {
		return err
	}
	return checkPodPattern("--old-pods", o.OldPods)
}

func checkPodPattern(flag, pattern string) error {
	if pattern == "" {
		return nil
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return fmt.Errorf("%s must be a regular expression, such as web-7c9f-.*: %w", flag, err)
	}
	return nil
}

func (o Options) compareSettings() (compare.Settings, error) {
	settings := compare.Settings{
		Duration: cmp.Or(o.Duration, DefaultCompareDuration),
		WarmUp:   ptr.Deref(o.WarmUp, DefaultWarmUp),
		Since:    o.Since,
		OnNoData: o.OnNoData,
	}
	points, err := strconv.ParseFloat(strings.TrimSpace(cmp.Or(o.MaxErrorIncrease, DefaultMaxErrorIncrease)), 64)
	if valid := err == nil && points > 0 && points <= 100; !valid {
		return settings, fmt.Errorf("--max-error-increase must be percentage points above 0 and up to 100, such as 0.5, not %q", o.MaxErrorIncrease)
	}
	// A bare number is refused, since 1.25 and 0.25 could each mean 25%.
	number, isPercentage := strings.CutSuffix(strings.TrimSpace(cmp.Or(o.MaxLatencyIncrease, DefaultMaxLatencyIncrease)), "%")
	percent, err := strconv.ParseFloat(number, 64)
	if valid := isPercentage && err == nil && percent > 0 && percent <= 1e6; !valid {
		return settings, fmt.Errorf("--max-latency-increase must be a percentage above 0, such as 25%%, not %q", o.MaxLatencyIncrease)
	}
	settings.Allowance.Errors = points / 100
	settings.Allowance.Latency = percent / 100
	return settings, nil
}

// checkComparisons refuses settings that leave the comparisons nothing to judge, or that no comparison would read.
func (p *Plan) checkComparisons(comparisons []compare.Comparison, others int) error {
	o := p.options
	if len(comparisons) == 0 {
		if o.tunesComparison() {
			return errors.New(comparisonFlags + " are for a comparison: add --compare")
		}
		return nil
	}
	switch settings := comparisons[0].Settings; {
	case settings.WarmUp < 0:
		return errors.New("--warm-up must not be negative")
	case settings.Duration <= settings.WarmUp:
		return fmt.Errorf("--analysis-duration %s leaves nothing to compare after the --warm-up of %s",
			phrase.Duration(settings.Duration), phrase.Duration(settings.WarmUp))
	case !o.Since.IsZero() && others > 0:
		return errors.New("--since judges the past, which only a comparison can: leave out the templates that measure the present")
	case p.env.Alone && o.NewPods == "":
		return errors.New("analyze has no targets, so a comparison needs --new-pods and --old-pods")
	}
	return nil
}
