package workload

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// podSpecs spares time and memory: the same spec arrives in a workload, in its current revision, and again with
// every change of their status.
var podSpecs kube.SharedValues[corev1.PodSpec]

// sharedSpec keeps a spec in podSpecs.
type sharedSpec struct{ value *corev1.PodSpec }

func (s *sharedSpec) UnmarshalJSON(data []byte) (err error) {
	s.value, err = podSpecs.Decode(data)
	return err
}

// UnmarshalJSON shares the spec's lists and maps with every template that has the same spec.
func (t *PodTemplate) UnmarshalJSON(data []byte) error {
	var parts struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     sharedSpec        `json:"spec"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	*t = PodTemplate{shared: parts.Spec}
	t.ObjectMeta = parts.Metadata
	if parts.Spec.value != nil {
		t.Spec = *parts.Spec.value
	}
	return nil
}

// PrepareDecoding has encoding/json study the many types of a pod's spec, which takes as long as a round trip.
// A caller runs it while the first request is under way.
func PrepareDecoding() {
	_ = json.Unmarshal([]byte("{}"), new(corev1.PodSpec))
}
