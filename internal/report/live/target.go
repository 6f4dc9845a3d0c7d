package live

import (
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// maxIntroduced is how many healthy targets have their images and changes shown. Any target with a cause has.
	maxIntroduced = 20
	maxChanges    = 10
)

// history is what the view remembers of one target, or of one metric's causes.
type history struct {
	// order counts the targets that were seen before this one.
	order   int
	served  bool
	images  string
	changes string
	causes  shownCauses
}

func (v *View) historyOf(key string) *history {
	if v.histories[key] == nil {
		v.histories[key] = &history{order: len(v.histories), causes: shownCauses{}}
	}
	return v.histories[key]
}

func (v *View) updateTarget(update result.Update) {
	target := update.Target
	if v.namespace == nil {
		v.namespace = new(target.Namespace)
	}
	if cluster := words.Cluster(update.Connection); cluster != "" && !v.clusterNamed {
		v.clusterNamed = true
		v.log(safe.Line(phrase.Join(", namespace ", "cluster "+cluster, *v.namespace), maxDetail))
	}
	name := words.QualifiedName(target)
	if target.Namespace == *v.namespace {
		name = words.Name(target)
	}
	// A log has no table to show the tree in.
	if parent := target.Parent; parent != nil && v.terminal == nil {
		name = words.Name(&result.Target{Kind: parent.Kind, Name: parent.Name}) + " > " + name
	}
	key := targetKey(target)
	h := v.historyOf(key)
	outage := h.observeServing(target) && update.State != result.StateUnseen
	v.introduce(name, target, h)
	v.set(key, targetRow(name, update, outage))
	v.showCauses(name, target.Causes, h)
}

func (v *View) updateCluster(cluster *result.Cluster) {
	outage := false
	for i := range cluster.Targets {
		target := &cluster.Targets[i]
		name := words.Name(target) + " in " + cluster.Name
		h := v.historyOf(cluster.Name + " " + targetKey(target))
		if h.observeServing(target) {
			outage = true
		}
		v.introduce(name, target, h)
		v.showCauses(name, target.Causes, h)
	}
	v.set("cluster "+cluster.Name, clusterRow(cluster, outage))
}

func (v *View) updateAnalysis(analysis *result.Analysis) {
	for i := range analysis.Metrics {
		metric := &analysis.Metrics[i]
		name := "metric " + metric.Name
		v.set(name, metricRow(metric))
		v.showCauses(name, metric.Causes, v.historyOf(name))
	}
}

func targetKey(target *result.Target) string { return refKey(target.Ref()) }

func refKey(ref result.TargetRef) string {
	return strings.Join([]string{ref.APIVersion, ref.Kind, ref.Namespace, ref.Name}, " ")
}

// observeServing reports an outage: a workload that was serving has no available replica. One with an earlier
// revision may have gone down before the gate started, as under the Recreate strategy.
func (h *history) observeServing(target *result.Target) (outage bool) {
	if target.Serving {
		h.served = true
		return false
	}
	if target.Outcome == result.Succeeded || target.Outcome == result.Unreachable {
		return false
	}
	return words.Serves(target) && (h.served || target.PreviousRevision != "")
}

// introduce says what a target runs and what changed, once each is known and again if it changes.
func (v *View) introduce(name string, target *result.Target, h *history) {
	if h.order >= maxIntroduced && len(target.Causes) == 0 {
		return
	}
	name = safe.Line(name, maxName)
	if images := strings.Join(target.Images, ", "); images != "" && images != h.images {
		h.images = images
		v.log(name + ": images: " + safe.Line(images, maxDetail))
	}
	var lines []string
	for _, change := range target.Changes[:min(len(target.Changes), maxChanges)] {
		lines = append(lines, safe.Line(words.Change(change), maxDetail))
	}
	if more := len(target.Changes) - len(lines); more > 0 {
		lines = append(lines, phrase.Count(more, "more field"))
	}
	if changes := strings.Join(lines, "\n"); changes != "" && changes != h.changes {
		h.changes = changes
		for _, line := range lines {
			v.log(name + ": changed: " + line)
		}
	}
}

func (v *View) showCauses(name string, causes []result.Cause, h *history) {
	for i := range causes {
		heading, details := h.causes.news(&causes[i])
		if heading == "" {
			continue
		}
		v.log(v.palette().Paint(words.Bad, safe.Line(name, maxName)+": "+heading))
		for _, line := range details {
			v.print(detailIndent + line)
		}
	}
}

func (v *View) showLog(line *result.LogLine) {
	source := safe.Line(phrase.Join("/", line.Pod, line.Container), maxName)
	for _, text := range safe.Lines(line.Text, maxDetail) {
		v.log(source + " | " + text)
	}
}
