// Package supporting reads the objects that workloads depend on, and that run no pods themselves.
package supporting

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The resources that this package reads.
var (
	Claims      = kube.Resource{Version: "v1", Plural: "persistentvolumeclaims"}
	Services    = kube.Resource{Version: "v1", Plural: "services"}
	Ingresses   = kube.Resource{Group: "networking.k8s.io", Version: "v1", Plural: "ingresses"}
	Definitions = kube.Resource{Group: "apiextensions.k8s.io", Version: "v1", Plural: "customresourcedefinitions"}
)

// newReading names no revision, since these objects have no rollouts.
func newReading(object *kube.Object) *workload.Reading {
	r := workload.NewReading(object)
	r.Fresh = true
	r.PodAccess = progress.PodsNone
	return r
}

func complete(r *workload.Reading, message string) *workload.Reading {
	r.Enter(progress.Complete, "", message)
	r.Serving = true
	return r
}

type addressed struct {
	Spec struct {
		Type corev1.ServiceType `json:"type"`
	} `json:"spec"`
	Status struct {
		LoadBalancer struct {
			Ingress []struct {
				IP       string `json:"ip"`
				Hostname string `json:"hostname"`
			} `json:"ingress"`
		} `json:"loadBalancer"`
	} `json:"status"`
}

func (a *addressed) read(object *kube.Object, lack string) *workload.Reading {
	r := newReading(object)
	for _, point := range a.Status.LoadBalancer.Ingress {
		if address := cmp.Or(point.Hostname, point.IP); address != "" {
			return complete(r, "it has the address "+address)
		}
	}
	r.Enter(progress.Rolling, "NoAddress", lack)
	return r
}

// ReadService awaits the address of a LoadBalancer.
func ReadService(_ workload.View, object *kube.Object) (*workload.Reading, error) {
	service, err := kube.Decode[addressed](object)
	if err != nil {
		return nil, err
	}
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
		return service.read(object, "its load balancer has no address yet"), nil
	}
	r := newReading(object)
	r.NoReadiness = true
	if strings.HasPrefix(object.Controller().APIVersion, "serving.knative.dev/") {
		r.Enter(progress.Unknown, result.ReasonCannotJudge, "this is the core Service, which says nothing of Knative's; name ksvc/"+object.Name)
		return r, nil
	}
	return complete(r, fmt.Sprintf("its type is %s, so it has no address to await", service.Spec.Type)), nil
}

// ReadIngress awaits an address.
func ReadIngress(_ workload.View, object *kube.Object) (*workload.Reading, error) {
	ingress, err := kube.Decode[addressed](object)
	if err != nil {
		return nil, err
	}
	return ingress.read(object, "it has no address yet, and some controllers never write one"), nil
}

// ReadDefinition awaits a CustomResourceDefinition's being served.
func ReadDefinition(_ workload.View, object *kube.Object) (*workload.Reading, error) {
	definition, err := kube.Decode[struct {
		Status struct{ Conditions workload.Conditions }
	}](object)
	if err != nil {
		return nil, err
	}
	r := newReading(object)
	switch names := definition.Status.Conditions.Get("NamesAccepted"); {
	case names.IsFalse():
		r.Enter(progress.Rolling, "NamesNotAccepted", "its names are not accepted")
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: cmp.Or(names.Reason, r.Reason), Message: names.Text()}
	case definition.Status.Conditions.Get("Established").IsTrue():
		complete(r, "established")
	default:
		r.Enter(progress.Rolling, "NotEstablished", "not established yet")
	}
	return r, nil
}
