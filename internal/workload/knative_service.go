package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func init() {
	register(Kind{Read: readKnativeService, APIResource: kube.APIResource{
		Resource: kube.Resource{Group: knativeGroup, Plural: "services"},
		Kind:     "Service", Singular: "service", ShortNames: []string{"ksvc", "kservice"}, Namespaced: true,
	}})
	register(Kind{Read: readKnativeConfiguration, APIResource: kube.APIResource{
		Resource: kube.Resource{Group: knativeGroup, Plural: "configurations"},
		Kind:     "Configuration", Singular: "configuration", ShortNames: []string{"config", "cfg"}, Namespaced: true,
	}})
}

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
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64      `json:"observedGeneration"`
		Conditions         conditions `json:"conditions"`
		LatestCreated      string     `json:"latestCreatedRevisionName"`
		LatestReady        string     `json:"latestReadyRevisionName"`
		Traffic            []struct {
			RevisionName string `json:"revisionName"`
			Percent      int    `json:"percent"`
		} `json:"traffic"`
	} `json:"status"`
}

func readKnativeConfiguration(view View, object *kube.Object) (Reading, error) {
	configuration, err := kube.Decode[knativeService](object)
	if err != nil {
		return Reading{}, err
	}
	return configuration.read(view, object, configuration.Status.Conditions.get("Ready"))
}

func readKnativeService(view View, object *kube.Object) (Reading, error) {
	service, err := kube.Decode[knativeService](object)
	if err != nil {
		return Reading{}, err
	}
	configured := service.Status.Conditions.get("ConfigurationsReady")
	r, err := service.read(view, object, configured)
	if err != nil || !r.Fresh {
		return r, err
	}
	if r.PreviousRevision != "" {
		r.Rollback = []string{"kn", "service", "update", object.Name, "--traffic", r.PreviousRevision + "=100"}
	}
	r.describeTraffic(service)
	// Until the Configuration is ready, the Route's condition may be the last rollout's.
	if routed := service.Status.Conditions.get("RoutesReady"); configured.isTrue() && r.Phase == progress.Rolling {
		r.describeRoute(routed)
	}
	return r, nil
}

// read judges all but the Route, given the condition that sums up the newest Revision.
func (s *knativeService) read(view View, object *kube.Object, configured condition) (Reading, error) {
	template, status := &s.Spec.Template, &s.Status
	var r Reading
	r.describeKnativeTemplate(&template.Spec.PodSpec, template.Metadata.Annotations)
	r.UID, r.Template, r.Revision = string(object.UID), fingerprint(template), status.LatestCreated
	// Traffic stays with the last Revision that was ready.
	r.Serving = status.LatestReady != "" && (status.LatestReady != status.LatestCreated || !configured.isFalse())
	if r.Fresh = r.knativeFresh(object, status.ObservedGeneration, status.Conditions); !r.Fresh {
		return r, nil
	}
	r.Marks = map[progress.Mark]float64{}
	if configured.isFalse() && strings.HasPrefix(configured.Message, "Revision creation failed") {
		// Both names are then still the last rollout's.
		r.Revision, r.Serving, r.Message = "", status.LatestReady != "", "its Revision cannot be created"
		r.Fault = creationFault("RevisionCreationFailed", configured.Message)
		return r, nil
	}
	if status.LatestReady != status.LatestCreated {
		r.PreviousRevision = status.LatestReady
	}
	explained, err := r.readLatestRevision(view, object.Namespace, status.LatestCreated)
	if err != nil {
		return r, err
	}
	r.Marks[markConditions] = float64(status.Conditions.achieved())

	switch {
	case configured.isFalse() && configured.Reason == "NotOwned":
		r.enter(progress.Failed, configured.Reason, configured.text())
	case configured.isFalse() && !explained:
		r.describeFailedRevision(configured)
	case status.Conditions.get("Ready").isTrue() && status.LatestCreated != "" && status.LatestCreated == status.LatestReady:
		r.enter(progress.Complete, "", "Revision "+status.LatestCreated+" is ready")
	}
	return r, r.readKnativePods(view, object.Namespace, "configuration="+object.Name, status.LatestCreated)
}

// readLatestRevision reports whether the Revision itself has told why it is not ready.
func (r *Reading) readLatestRevision(view View, namespace, name string) (bool, error) {
	if name == "" {
		r.Message = "waiting for its first Revision"
		return false, nil
	}
	r.Message = "Revision " + name + " is not ready"
	found, _ := view.Detail(kube.Query{Resource: knativeRevisions, Namespace: namespace, Name: name})
	if len(found) == 0 {
		return false, nil
	}
	revision, err := kube.Decode[knativeRevision](found[0])
	if err != nil {
		return false, err
	}
	r.describeRevision(name, revision)
	all := revision.Status.Conditions
	return all.get("ResourcesAvailable").isFalse() || all.get("ContainerHealthy").isFalse(), nil
}

// describeFailedRevision makes do with the Revision's message, since its reason is not passed up.
func (r *Reading) describeFailedRevision(configured condition) {
	reason := cmp.Or(configured.Reason, "RevisionFailed")
	if strings.Contains(configured.Message, "nodes are available") {
		r.addCause(result.ReasonUnschedulable, configured.Message)
	} else {
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: reason, Message: configured.text()}
	}
}

func (r *Reading) describeTraffic(service *knativeService) {
	if r.Revision == "" {
		return
	}
	percent := 0
	for _, target := range service.Status.Traffic {
		if target.RevisionName == r.Revision {
			percent += target.Percent
		}
	}
	r.Marks[markTraffic], r.Step = float64(percent), fmt.Sprintf("traffic %d%%", percent)
	if r.Phase == progress.Complete && percent == 0 {
		r.Warnings = append(r.Warnings, "Revision "+r.Revision+" is ready but gets no traffic, which is pinned to others")
	}
}

func (r *Reading) describeRoute(routed condition) {
	switch {
	case routed.isTrue():
	case !routed.isFalse():
		r.Message = joinParts(": ", "waiting for its Route", cmp.Or(routed.Message, routed.Reason))
	case slices.Contains([]string{"NotOwned", "RevisionNotOwned", "RevisionNameTaken", "CertificateNotOwned"}, routed.Reason):
		r.enter(progress.Failed, routed.Reason, routed.text())
	default:
		r.Message = "its Route is not ready"
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: cmp.Or(routed.Reason, "RouteFailed"), Message: routed.text()}
	}
}
