package render

import (
	"bytes"
	_ "embed"
	"html/template"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var (
	//go:embed html/page.html
	pageSource string
	//go:embed html/page.css
	pageStyle string
)

var pageTemplate = sync.OnceValues(func() (*template.Template, error) {
	return template.New("page").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(pageStyle) },
		"seconds": words.Seconds,
		"count":   phrase.Count,
		"phase":   words.PodPhase,
		"odd":     func(i int) bool { return i%2 == 1 },
	}).Parse(pageSource)
})

// HTML is one page that needs no script and nothing from the network.
func HTML(r *result.Result) ([]byte, error) {
	parsed, err := pageTemplate()
	if err != nil {
		return nil, err
	}
	// The template escapes markup, but would let through a character that reverses the text after it.
	content := mapStrings(newPage(summarize(r)), func(_, text string) string {
		return strings.Join(safe.Lines(text, maxMessage), "\n")
	})
	var out bytes.Buffer
	err = parsed.Execute(&out, content)
	return out.Bytes(), err
}

// page is all that the template shows.
type page struct {
	Tone    words.Tone
	Outcome string
	Meaning string
	Title   string
	Message string
	Serving serving
	Facts   []fact

	// Advice holds paragraphs, in which every second part is code.
	Advice       [][]string
	Actions      []string
	NoRollback   []string
	RollbackLead string
	Rollback     []string

	Clusters     []pageRow
	MoreClusters string
	Targets      []pageRow
	MoreTargets  string
	// Affected and Healthy are the targets that are shown in full.
	Affected    []targetDetail
	Healthy     []targetDetail
	MoreDetails int
	Metrics     []metricDetail
	MoreMetrics int
	// MetricsFirst puts the analysis above the targets, where it is what went wrong.
	MetricsFirst bool

	Warnings      []string
	MoreWarnings  int
	SkippedCounts string
	Skipped       []fact
}

type fact struct {
	Name  string
	Value string
}

// pageRow is a row of a table: a name, a status in color, and plain cells.
type pageRow struct {
	Name   string
	Tone   words.Tone
	Status string
	Cells  []string
}

type targetDetail struct {
	Label       string
	Tone        words.Tone
	Status      string
	Lead        string
	Serving     serving
	Causes      []pageCause
	MoreCauses  int
	Images      []string
	Changes     []result.Change
	MoreChanges int
	Phases      []pagePhase
	Pods        *podChart
	Timeline    []result.Event
}

type pageCause struct {
	Reason  string
	Message string
	Scope   string
	Log     []string
}

type pagePhase struct {
	result.PodPhase
	Label string
}

type metricDetail struct {
	Label        string
	Tone         words.Tone
	Status       string
	Message      string
	Condition    string
	Measured     string
	Query        string
	Chart        *metricChart
	Versions     *versionsChart
	Measurements []pageRow
	Causes       []pageCause
}

func newPage(s summary) page {
	p := page{
		Tone:          words.OutcomeTone(s.Outcome),
		Outcome:       string(s.Outcome),
		Meaning:       s.meaning(),
		Title:         s.title(),
		Message:       s.headline(),
		Serving:       s.serving(),
		Facts:         facts(s),
		Advice:        mapped(s.advice(), func(text string) []string { return strings.Split(text, "`") }),
		Actions:       s.actionLines(fullDetail.rows),
		NoRollback:    s.noRollbackNotes(fullDetail.sections),
		RollbackLead:  rollbackLead,
		Rollback:      s.rollbackScript(fullDetail.rows),
		SkippedCounts: skippedCounts(s.Skipped),
	}

	clusters, hidden := clustersToShow(s.Clusters, fullDetail.rows)
	p.Clusters = mapped(clusters, clusterPageRow)
	if len(hidden) > 0 {
		p.MoreClusters = andMore(hidden)
	}
	workloads := s.tableRows()
	targets, more := first(workloads, fullDetail.rows)
	p.Targets = mapped(asTree(targets), targetPageRow)
	if more > 0 {
		p.MoreTargets = andMore(outcomes(workloads[len(targets):]))
	}

	several := len(s.affectedWorkloads()) > 1
	targets, p.MoreDetails = first(filter(s.targets, namedTarget.hasDetail), fullDetail.sections)
	for _, t := range targets {
		if t.affected() {
			p.Affected = append(p.Affected, newTargetDetail(t, several))
		} else {
			p.Healthy = append(p.Healthy, newTargetDetail(t, several))
		}
	}
	metrics, moreMetrics := first(s.metrics, 2*fullDetail.sections)
	p.Metrics = mapped(metrics, newMetricDetail)
	p.MoreMetrics = moreMetrics
	p.MetricsFirst = len(metrics) > 0 && metrics[0].tone() <= words.Warning && s.culprit() == nil

	p.Warnings, p.MoreWarnings = first(s.Warnings, maxNotes)
	skipped, _ := first(s.Skipped, fullDetail.rows)
	p.Skipped = mapped(skipped, func(object result.Skipped) fact {
		return fact{Name: skippedName(object), Value: object.Reason}
	})
	return p
}

func facts(s summary) []fact {
	all := []fact{
		{Name: "Reason", Value: s.Reason},
		{Name: "Exit code", Value: strconv.Itoa(s.ExitCode)},
		{Name: "Took", Value: words.Seconds(s.DurationSeconds)},
		{Name: "Started", Value: s.StartedAt.UTC().Format(time.DateTime + " MST")},
		{Name: "Cluster", Value: words.Cluster(s.Cluster)},
	}
	return filter(all, func(f fact) bool { return f.Value != "" })
}

func clusterPageRow(cluster *result.Cluster) pageRow {
	return pageRow{
		Name:   cluster.Name,
		Tone:   words.ClusterTone(cluster.Status),
		Status: string(cluster.Status),
		Cells:  []string{cluster.Group, clusterTime(cluster), safe.Clip(clusterDetail(cluster), maxName)},
	}
}

func targetPageRow(t namedTarget) pageRow {
	return pageRow{
		Name:   t.branch + t.label,
		Tone:   t.tone(),
		Status: t.status(),
		Cells:  []string{t.Namespace, t.Revision, replicasCell(t.Target), servingCell(t.Target), timeCell(t.Target)},
	}
}

func (t namedTarget) hasDetail() bool {
	return t.affected() || t.hasRelease() || len(t.Pods)+len(t.Timeline) > 0
}

func newTargetDetail(t namedTarget, severalAffected bool) targetDetail {
	d := targetDetail{
		Label:    t.label,
		Tone:     t.tone(),
		Status:   t.status(),
		Pods:     newPodChart(t.Pods),
		Timeline: last(t.Timeline, result.MaxTimeline),
	}
	if t.affected() {
		d.Lead = t.lead()
	}
	if t.affected() && severalAffected {
		d.Serving = servingOf(t.Target)
	}
	d.Causes, d.MoreCauses = pageCauses(t.findings())
	d.Images, _ = first(t.Images, fullDetail.changes)
	d.Changes, d.MoreChanges = first(t.Changes, fullDetail.changes)
	d.Phases = mapped(t.Phases, func(phase result.PodPhase) pagePhase {
		return pagePhase{PodPhase: phase, Label: words.PodPhase(phase.Name)}
	})
	return d
}

func pageCauses(causes []result.Cause) ([]pageCause, int) {
	shown, more := first(causes, fullDetail.causes)
	return mapped(shown, func(cause result.Cause) pageCause {
		return pageCause{
			Reason:  cause.Reason,
			Message: cause.Message,
			Scope:   words.Scope(&cause),
			Log:     last(safe.Lines(cause.LogTail, fullDetail.text), fullDetail.logLines),
		}
	}), more
}

func newMetricDetail(m namedMetric) metricDetail {
	d := metricDetail{
		Label:     m.label,
		Tone:      m.tone(),
		Status:    words.MetricStatus(m.Metric),
		Message:   m.Message,
		Condition: words.Condition(m.Metric),
		Measured:  words.Measured(m.Metric),
		Query:     m.Query,
		Chart:     newMetricChart(m.Metric),
		Versions:  newVersionsChart(m.Comparison),
	}
	d.Causes, _ = pageCauses(m.Causes)
	d.Measurements = mapped(listedMeasurements(m.Metric), func(one listedMeasurement) pageRow {
		status := string(one.Phase)
		if one.deciding {
			status += ", which decided it"
		}
		return pageRow{
			Name:   clock(one.StartedAt),
			Tone:   words.PhaseTone(one.Phase),
			Status: status,
			Cells:  []string{safe.Clip(one.Value, maxValue), safe.Clip(one.Message, maxName)},
		}
	})
	return d
}
