package live

import (
	"cmp"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	maxName    = 320
	maxDetail  = 1000
	chartWidth = 12
)

// row is the latest news of one target, metric or cluster. Its text is visible.
type row struct {
	name   string
	status string
	detail string
	tone   words.Tone
	// done and started are the shares of the work that the bar shows, if hasBar.
	done, started float64
	hasBar        bool
	chart         string
	// limit is when the present state runs out, or zero.
	limit time.Time
}

func newRow(name, status, detail string, tone words.Tone) row {
	return row{name: safe.Line(name, maxName), status: safe.Line(status, maxName), detail: safe.Line(detail, maxDetail), tone: tone}
}

func (r row) saysTheSame(other row) bool {
	return r.status == other.status && r.detail == other.detail
}

func (r row) timeLeft() string {
	if r.limit.IsZero() {
		return ""
	}
	return words.Duration(max(0, time.Until(r.limit))) + " left"
}

func targetRow(name string, update result.Update) row {
	target := update.Target
	status, tone := string(target.Outcome), words.OutcomeTone(target.Outcome)
	if tone == words.Busy && update.State != "" && update.State != result.StateEnded {
		status = string(update.State)
	}
	if tone == words.Busy && (update.State == result.StatePaused || update.State == result.StateQueued || update.State == result.StateUnseen) {
		tone = words.Held
	}
	detail := strings.TrimPrefix(target.Message, strings.ToLower(status)+": ")
	if detail == "" {
		detail = words.Replicas(target.Replicas)
	}
	if !strings.Contains(detail, target.Step) {
		detail = words.Join("; ", target.Step, detail)
	}
	if update.State == result.StateQueued && !strings.Contains(detail, target.QueueMessage) {
		detail = words.Join(": ", detail, target.QueueMessage)
	}
	r := newRow(name, status, detail, tone)
	r.fillBar([]result.Target{*target})
	if update.TimeLeft > 0 && target.Outcome == result.Progressing {
		r.limit = time.Now().Add(update.TimeLeft)
	}
	return r
}

func metricRow(metric *result.Metric) row {
	detail := words.Measured(metric)
	if latest := words.Latest(metric); latest != "" && metric.Message == "" {
		detail += ", latest " + safe.Line(latest, 80)
	}
	detail = words.Join("; ", detail, cmp.Or(metric.Message, words.Condition(metric)))
	r := newRow("metric "+metric.Name, words.MetricStatus(metric), detail, words.MetricTone(metric))
	r.chart = words.Chart(metric, chartWidth)
	return r
}

func clusterRow(cluster *result.Cluster) row {
	detail := cluster.Message
	if detail == "" && len(cluster.Targets) > 0 {
		detail = words.Join(": ", words.Name(&cluster.Targets[0]), cluster.Targets[0].Message)
	}
	r := newRow(words.Join("/", cluster.Group, cluster.Name), string(cluster.Status), detail, words.ClusterTone(cluster.Status))
	r.fillBar(cluster.Targets)
	return r
}

func (r *row) fillBar(targets []result.Target) {
	r.hasBar = true
	var desired, updated, available int
	for i := range targets {
		replicas := targets[i].Replicas
		desired += replicas.Desired
		updated += min(replicas.Updated, replicas.Desired)
		// Available counts old replicas too, so only the surplus is surely new.
		available += min(replicas.Updated, replicas.Desired, max(0, replicas.Available-replicas.Old))
	}
	switch {
	case r.tone == words.Good:
		r.done, r.started = 1, 1
	case desired > 0:
		r.done, r.started = float64(available)/float64(desired), float64(updated)/float64(desired)
	}
}
