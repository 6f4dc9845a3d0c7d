// Package knative reads Knative Serving's Service, Configuration and Revision.
package knative

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const markTraffic progress.Mark = "traffic"

// knativeService is also a Configuration, which has the same fields but for the traffic.
type knativeService struct {
	Spec struct {
		Template struct {
			Metadata struct {
				Name        string            `json:"name"`
				Labels      map[string]string `json:"labels"`
				Annotations map[string]string `json:"annotations"`
			} `json:"metadata"`
			Spec struct {
				corev1.PodSpec
				ContainerConcurrency        int64 `json:"containerConcurrency"`
				TimeoutSeconds              int64 `json:"timeoutSeconds"`
				ResponseStartTimeoutSeconds int64 `json:"responseStartTimeoutSeconds"`
				IdleTimeoutSeconds          int64 `json:"idleTimeoutSeconds"`
			} `json:"spec"`
		} `json:"template"`
		Traffic []trafficTarget `json:"traffic"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64               `json:"observedGeneration"`
		Conditions         workload.Conditions `json:"conditions"`
		LatestCreated      string              `json:"latestCreatedRevisionName"`
		LatestReady        string              `json:"latestReadyRevisionName"`
		Traffic            []trafficTarget     `json:"traffic"`
	} `json:"status"`
}

// trafficTarget is a share of the requests. In a spec, one that names no Revision follows the latest.
type trafficTarget struct {
	RevisionName string `json:"revisionName"`
	Percent      int    `json:"percent"`
}

func shareOf(revision string, traffic []trafficTarget) int {
	percent := 0
	for _, target := range traffic {
		if target.RevisionName == revision || target.RevisionName == "" {
			percent += target.Percent
		}
	}
	return percent
}

// ReadConfiguration reads a Configuration.
func ReadConfiguration(view workload.View, object *kube.Object) (*workload.Reading, error) {
	configuration, err := kube.Decode[knativeService](object)
	if err != nil {
		return nil, err
	}
	return configuration.read(view, object, configuration.Status.Conditions.Get("Ready"))
}

// ReadService reads a Service.
func ReadService(view workload.View, object *kube.Object) (*workload.Reading, error) {
	service, err := kube.Decode[knativeService](object)
	if err != nil {
		return nil, err
	}
	configured := service.Status.Conditions.Get("ConfigurationsReady")
	r, err := service.read(view, object, configured)
	if err != nil || !r.Fresh {
		return r, err
	}
	describeTraffic(r, service)
	// Until the Configuration is ready, the Route's condition may be the last rollout's.
	if routed := service.Status.Conditions.Get("RoutesReady"); configured.IsTrue() && r.Phase == progress.Rolling {
		describeRoute(r, routed)
	}
	return r, nil
}

// read judges all but the Route, given the condition that sums up the newest Revision.
func (s *knativeService) read(view workload.View, object *kube.Object, configured workload.Condition) (*workload.Reading, error) {
	template := &s.Spec.Template
	status := &s.Status
	r := workload.NewReading(object)
	describeTemplate(r, &template.Spec.PodSpec, template.Metadata.Annotations)
	r.Template = workload.Digest(template)
	r.Revision = status.LatestCreated
	// Traffic stays with the last Revision that was ready.
	r.Serving = status.LatestReady != "" && (status.LatestReady != status.LatestCreated || !configured.IsFalse())
	if !isFresh(object, status.ObservedGeneration, status.Conditions) {
		explainStaleness(r, status.Conditions)
		return r, nil
	}
	r.Fresh = true
	r.Marks = map[progress.Mark]float64{}
	if configured.IsFalse() && strings.HasPrefix(configured.Message, "Revision creation failed") {
		// The status then still names the previous rollout's Revision as the latest.
		r.Revision = ""
		r.Serving = status.LatestReady != ""
		r.Message = "its Revision cannot be created"
		r.Fault = workload.CreationFault("RevisionCreationFailed", configured.Message)
		return r, nil
	}
	explained, err := readLatestRevision(r, view, object.Namespace, status.LatestCreated)
	if err != nil {
		return r, err
	}
	r.Marks[workload.MarkConditions] = float64(status.Conditions.CountTrue())

	switch {
	case configured.IsFalse() && configured.Reason == "NotOwned":
		r.Enter(progress.Failed, configured.Reason, configured.Text())
	case configured.IsFalse() && !explained:
		describeFailedRevision(r, configured)
	case status.Conditions.Get("Ready").IsTrue() && status.LatestCreated != "" && status.LatestCreated == status.LatestReady:
		r.Enter(progress.Complete, "", "Revision "+status.LatestCreated+" is ready")
	}
	if err := readPods(r, view, object.Namespace, "configuration="+object.Name, status.LatestCreated); err != nil {
		return nil, err
	}
	s.chooseRollback(r, view.Now())
	return r, nil
}

// chooseRollback offers the earlier Revision that has the most traffic, unless its pods show that it does not work.
// The last one that was ready may never have had any.
func (s *knativeService) chooseRollback(r *workload.Reading, now time.Time) {
	var name string
	most := 0
	for _, target := range s.Status.Traffic {
		if target.RevisionName != s.Status.LatestCreated && target.Percent > most {
			name = target.RevisionName
			most = target.Percent
		}
	}
	isItsPod := func(pod *progress.Pod) bool { return pod.Revision == name && !pod.Terminating }
	isItsWorkingPod := func(pod *progress.Pod) bool { return isItsPod(pod) && pod.Works(now) }
	if name != "" && (r.Pods.Find(isItsPod) == nil || r.Pods.Find(isItsWorkingPod) != nil) {
		r.Rollback = &workload.Rollback{Revision: workload.Revision{Name: name, Number: name}, Served: true}
	}
}

// readLatestRevision reports whether the Revision itself has told why it is not ready.
func readLatestRevision(r *workload.Reading, view workload.View, namespace, name string) (bool, error) {
	if name == "" {
		r.Message = "waiting for its first Revision"
		return false, nil
	}
	r.Message = "Revision " + name + " is not ready"
	found, _ := view.LookUp(kube.Query{Resource: knativeRevisions, Namespace: namespace, Name: name})
	if len(found) == 0 {
		return false, nil
	}
	revision, err := kube.Decode[knativeRevision](found[0])
	if err != nil {
		return false, err
	}
	describeRevision(r, name, revision)
	all := revision.Status.Conditions
	return all.Get("ResourcesAvailable").IsFalse() || all.Get("ContainerHealthy").IsFalse(), nil
}

// describeFailedRevision makes do with the Revision's message, since its reason is not passed up.
func describeFailedRevision(r *workload.Reading, configured workload.Condition) {
	reason := cmp.Or(configured.Reason, "RevisionFailed")
	if strings.Contains(configured.Message, "nodes are available") {
		r.AddCause(result.ReasonUnschedulable, configured.Message)
	} else {
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: reason, Message: configured.Text()}
	}
}

func describeTraffic(r *workload.Reading, service *knativeService) {
	if r.Revision == "" {
		return
	}
	percent := shareOf(r.Revision, service.Status.Traffic)
	finalPercent := 100
	if len(service.Spec.Traffic) > 0 {
		finalPercent = shareOf(r.Revision, service.Spec.Traffic)
	}
	// A reconcile that fails in mid-shift publishes the final split, which as the best value would hide the remaining steps:
	// https://github.com/knative/serving/blob/v0.48.2/pkg/reconciler/route/route.go
	if percent < finalPercent {
		r.Marks[markTraffic] = float64(percent)
	}
	r.Step = fmt.Sprintf("traffic %d%%", percent)
	if r.Phase == progress.Complete && percent == 0 {
		r.Warnings = append(r.Warnings, "Revision "+r.Revision+" is ready but gets no traffic, which is pinned to others")
	}
}

func describeRoute(r *workload.Reading, routed workload.Condition) {
	switch {
	case routed.IsTrue():
	case !routed.IsFalse():
		r.Message = phrase.Join(": ", "waiting for its Route", cmp.Or(routed.Message, routed.Reason))
	case slices.Contains([]string{"NotOwned", "RevisionNotOwned", "RevisionNameTaken", "CertificateNotOwned"}, routed.Reason):
		r.Enter(progress.Failed, routed.Reason, routed.Text())
	default:
		r.Message = "its Route is not ready"
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: cmp.Or(routed.Reason, "RouteFailed"), Message: routed.Text()}
	}
}
