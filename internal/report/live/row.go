package live

import (
	"cmp"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	maxName    = 320
	maxDetail  = 1000
	maxValue   = 80
	chartWidth = 12
)

// row is the latest state of one target, metric or cluster. Its text is visible.
type row struct {
	name string
	// parent is the key of the row that this one stands under, if any.
	parent string
	status string
	detail string
	// cause is the top cause, with its reason.
	cause string
	tone  words.Tone
	// finished says that the row has its verdict.
	finished bool
	outage   bool
	// replicas and step show whether the work has moved forward.
	replicas result.Replicas
	step     string
	// done and started are the shares of the work that the bar shows, if hasBar.
	done    float64
	started float64
	hasBar  bool
	chart   string
	// limit is when the present state runs out, or zero.
	limit time.Time
}

func newRow(name, status, detail string, tone words.Tone) row {
	return row{
		name:     safe.Line(name, maxName),
		status:   safe.Line(status, maxName),
		detail:   safe.Line(detail, maxDetail),
		tone:     tone,
		finished: tone != words.Busy && tone != words.Warning,
	}
}

func targetRow(name string, update result.Update, outage bool) row {
	target := update.Target
	status := string(target.Outcome)
	tone := words.OutcomeTone(target.Outcome)
	if tone == words.Busy && update.State != "" && update.State != result.StateEnded {
		status = string(update.State)
	}
	switch update.State {
	case result.StatePaused, result.StateQueued, result.StateUnseen:
		tone = min(tone, words.Warning)
	}
	// "Paused: paused: ..." would stutter.
	message := strings.TrimPrefix(target.Message, strings.ToLower(status)+": ")
	r := newRow(name, status, phrase.Join("; ", target.Step, cmp.Or(message, words.Replicas(target.Replicas))), tone)
	r.step = target.Step
	if target.Parent != nil {
		r.parent = refKey(*target.Parent)
	}
	r.fillBar([]result.Target{*target})
	r.addFault(target.Causes, outage)
	if update.TimeLeft > 0 && target.Outcome == result.Progressing {
		r.limit = time.Now().Add(update.TimeLeft)
	}
	return r
}

func metricRow(metric *result.Metric) row {
	if metric.Provider == result.ProviderCompare {
		detail := metric.Message
		if metric.Comparison != nil {
			detail = cmp.Or(detail, words.Comparison(metric.Comparison))
		}
		return newRow("metric "+metric.Name, words.MetricStatus(metric), detail, words.MetricTone(metric))
	}
	detail := words.Measured(metric)
	if latest := words.Latest(metric); latest != "" && metric.Message == "" {
		detail += ", latest " + safe.Line(latest, maxValue)
	}
	detail = phrase.Join("; ", detail, cmp.Or(metric.Message, words.Condition(metric)))
	r := newRow("metric "+metric.Name, words.MetricStatus(metric), detail, words.MetricTone(metric))
	r.chart = words.Chart(metric, chartWidth)
	return r
}

func clusterRow(cluster *result.Cluster, outage bool) row {
	detail := cluster.Message
	if detail == "" && len(cluster.Targets) > 0 {
		detail = phrase.Join(": ", words.Name(&cluster.Targets[0]), cluster.Targets[0].Message)
	}
	name := phrase.Join("/", cluster.Group, cluster.Name)
	r := newRow(name, string(cluster.Status), detail, words.ClusterTone(cluster.Status))
	r.fillBar(cluster.Targets)
	var causes []result.Cause
	for i := range cluster.Targets {
		causes = append(causes, cluster.Targets[i].Causes...)
	}
	r.addFault(causes, outage)
	return r
}

// addFault marks a row that has causes or an outage, so that it stands out while it is still running.
func (r *row) addFault(causes []result.Cause, outage bool) {
	if len(causes) > 0 && !r.finished {
		r.cause = safe.Line(phrase.Join(": ", causes[0].Reason, causes[0].Message), maxDetail)
		r.tone = words.Warning
	}
	if outage {
		r.outage = true
		r.detail = phrase.Join("; ", r.outageNote(), r.detail)
		r.tone = words.Bad
	}
}

func (r *row) outageNote() string {
	if r.outage {
		return "nothing is serving"
	}
	return ""
}

func (r *row) fillBar(targets []result.Target) {
	r.hasBar = true
	for i := range targets {
		replicas := targets[i].Replicas
		updated := min(replicas.Updated, replicas.Desired)
		r.replicas.Desired += replicas.Desired
		r.replicas.Old += replicas.Old
		r.replicas.Updated += updated
		// Available counts old replicas too, so only the surplus is surely new.
		r.replicas.Available += min(updated, max(0, replicas.Available-replicas.Old))
	}
	switch desired := float64(r.replicas.Desired); {
	case r.tone == words.Good:
		r.done = 1
		r.started = 1
	case desired > 0:
		r.done = float64(r.replicas.Available) / desired
		r.started = float64(r.replicas.Updated) / desired
	}
}

func (r *row) timeLeft() string {
	if r.limit.IsZero() {
		return ""
	}
	return phrase.Duration(max(0, time.Until(r.limit))) + " left"
}

// sentence is the row as a line of a log.
func (r *row) sentence() string {
	text := phrase.Join(": ", r.name, r.status, r.detail)
	if left := r.timeLeft(); left != "" {
		text += " (" + left + ")"
	}
	return text
}

// sentenceWithCause adds the top cause. The detail of a fault ends with its reason, which is said only once.
func (r *row) sentenceWithCause() string {
	reason, _, _ := strings.Cut(r.cause, ": ")
	shorter := *r
	shorter.detail = strings.TrimSuffix(r.detail, "; "+reason)
	return phrase.Join("; ", shorter.sentence(), r.cause)
}

// isMoreUrgentThan puts an outage first, then a row with a cause, then the one nearer to its limit.
func (r *row) isMoreUrgentThan(other *row) bool {
	switch {
	case r.outage != other.outage:
		return r.outage
	case (r.cause == "") != (other.cause == ""):
		return r.cause != ""
	default:
		return !r.limit.IsZero() && (other.limit.IsZero() || r.limit.Before(other.limit))
	}
}
