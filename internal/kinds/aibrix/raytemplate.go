package aibrix

import (
	"encoding/json"
	"errors"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// rayClusterTemplate is a fleet's template. A change anywhere in it makes a revision, the number of workers included:
// https://github.com/vllm-project/aibrix/blob/e3e10f9/pkg/controller/rayclusterfleet/util/fleet.go
type rayClusterTemplate struct {
	// metadata is held as a pod template, since a restart may be marked there too.
	metadata workload.PodTemplate
	pods     []*workload.PodTemplate
	// settings is the spec without its pod templates.
	settings any
}

// UnmarshalJSON parts the pod templates from the other settings.
func (t *rayClusterTemplate) UnmarshalJSON(data []byte) error {
	type podGroup struct {
		Template workload.PodTemplate `json:"template"`
	}
	var typed struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Head    podGroup   `json:"headGroupSpec"`
			Workers []podGroup `json:"workerGroupSpecs"`
		} `json:"spec"`
	}
	var whole struct {
		Spec any `json:"spec"`
	}
	if err := errors.Join(json.Unmarshal(data, &typed), json.Unmarshal(data, &whole)); err != nil {
		return err
	}
	t.metadata.ObjectMeta = typed.Metadata
	t.pods = []*workload.PodTemplate{&typed.Spec.Head.Template}
	for i := range typed.Spec.Workers {
		t.pods = append(t.pods, &typed.Spec.Workers[i].Template)
	}
	t.settings = otherSettings(whole.Spec)
	return nil
}

// otherSettings drops the pod templates. It drops empty objects too, which the controller adds when it saves the fleet.
func otherSettings(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = otherSettings(value[i])
		}
	case map[string]any:
		delete(value, "template")
		for name := range value {
			value[name] = otherSettings(value[name])
		}
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		if len(value) == 0 {
			return nil
		}
	}
	return value
}

func (t *rayClusterTemplate) describe(r *workload.Reading, minReadySeconds int32) {
	for _, template := range t.pods {
		r.IncludePodSpec(&template.Spec, minReadySeconds)
	}
	// KubeRay adds probes of its own.
	r.NoProbe = false
	describeTemplates(r, t.settings, append([]*workload.PodTemplate{&t.metadata}, t.pods...))
}
