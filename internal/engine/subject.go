package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// metricsPathAnnotation is how a pod tells Prometheus where its metrics are.
const metricsPathAnnotation = "prometheus.io/path"

// analysisSubject describes the targets as they are now.
func (e *Engine) analysisSubject() *verdict.Subject {
	subject := &verdict.Subject{}
	if f := e.targets.only(); f != nil {
		subject = &verdict.Subject{Namespace: f.target.Namespace, Name: f.target.Name, Revision: f.status.Revision}
	}
	for _, f := range e.targets.reported() {
		hasPods := f.reading.PodAccess == progress.PodsRead || f.reading.PodAccess == progress.PodsDenied
		// A parent that keeps no replicas of its own has handed them to its child.
		handedOver := len(f.children) > 0 && f.reading.Replicas.Desired == 0
		if hasPods && !f.reading.Batch && !handedOver {
			subject.Workloads = append(subject.Workloads, f.versions())
		}
	}
	return subject
}

// versions tells the target's new pods from its old ones.
func (f *follower) versions() verdict.Workload {
	reading := f.reading
	w := verdict.Workload{
		Kind:       f.target.Kind,
		Namespace:  f.target.Namespace,
		Name:       f.target.Name,
		First:      reading.FirstRevision || reading.Current.Number == "1",
		PodsUnread: reading.PodAccess != progress.PodsRead,
		Idle:       reading.Scalable && reading.Replicas.Desired == 0,
		New:        versionOf(reading.Current),
		Old:        versionOf(reading.Previous),
		Now:        reading.Now,
	}
	if served := f.report.served; served != nil {
		w.Old = versionOf(served.Revision)
		w.OldServed = true
	}
	for _, pod := range reading.Pods.All() {
		switch {
		case pod.Awaited():
			w.New.Pods = append(w.New.Pods, pod.Name)
			w.FirstStart = earlier(w.FirstStart, pod.CreatedAt)
			if ready := pod.Source.Condition(corev1.PodReady).LastTransitionTime.Time; ready.After(w.LastStart) {
				w.LastStart = ready
			}
		case pod.Outdated():
			w.Old.Pods = append(w.Old.Pods, pod.Name)
		}
	}
	slices.Sort(w.New.Pods)
	slices.Sort(w.Old.Pods)
	// Pods may have been replaced since, or updated in place. A revision dates its rollout, unless it was brought back.
	if reading.Current.CreatedAt.After(reading.Previous.CreatedAt) {
		w.FirstStart = reading.Current.CreatedAt
	}
	if reading.PodTemplate != nil {
		describeProbes(&w, &reading.PodTemplate.PodTemplateSpec)
	}
	return w
}

// earlier takes the zero time for one that is not known.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

func versionOf(revision workload.Revision) verdict.Version {
	if !revision.IsReplicaSet {
		return verdict.Version{Hash: revision.PodRevision}
	}
	name := revision.PodRevision
	return verdict.Version{Hash: name[strings.LastIndex(name, "-")+1:], ReplicaSet: name}
}

func describeProbes(w *verdict.Workload, template *corev1.PodTemplateSpec) {
	const defaultPeriod = 10
	if path := template.Annotations[metricsPathAnnotation]; path != "" {
		w.MetricsPaths = []string{path}
	}
	for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		for _, probe := range []*corev1.Probe{container.ReadinessProbe, container.LivenessProbe, container.StartupProbe} {
			if probe == nil {
				continue
			}
			if probe != container.StartupProbe {
				w.ProbeRate += 1 / float64(cmp.Or(probe.PeriodSeconds, defaultPeriod))
			}
			if probe.HTTPGet != nil {
				path, _, _ := strings.Cut(probe.HTTPGet.Path, "?")
				w.ProbePaths = append(w.ProbePaths, "/"+strings.TrimPrefix(path, "/"))
			}
		}
	}
	slices.Sort(w.ProbePaths)
	w.ProbePaths = slices.Compact(w.ProbePaths)
}
