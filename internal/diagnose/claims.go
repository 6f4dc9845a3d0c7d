package diagnose

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// maxClaims is how many of a pod's claims get their events read.
const maxClaims = 3

// blameClaim names the claim that keeps a pod from being scheduled, with what the claim's own events say.
func blameClaim(view View, f *finding) {
	claims := claimsOf(f.pod)
	if len(claims) == 0 {
		return
	}
	var trouble *corev1.Event
	for _, claim := range claims[:min(len(claims), maxClaims)] {
		trouble = cmp.Or(trouble, claimTrouble(view, f.pod.Namespace, claim))
	}
	switch {
	case trouble != nil:
		f.blame(result.ReasonUnboundClaim, fmt.Sprintf("claim %s is not bound: %s", trouble.InvolvedObject.Name, trouble.Message))
	case f.group != "":
		f.blame(result.ReasonUnboundClaim, fmt.Sprintf("the pod waits for claim %s: %s", phrase.Some(claims, maxClaims), f.Message))
	}
}

func claimsOf(pod *kube.Pod) []string {
	var claims []string
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			claims = append(claims, pod.Name+"-"+volume.Name)
		}
	}
	return claims
}

// claimTrouble returns the event that says why a claim is not bound, or nil. FailedBinding is a Normal event:
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/volume/persistentvolume/pv_controller.go
func claimTrouble(view View, namespace, claim string) *corev1.Event {
	events := eventsOf(view, namespace, "involvedObject.kind=PersistentVolumeClaim,involvedObject.name="+claim)
	latest := workload.Find(events, func(event *corev1.Event) bool {
		return event.Type == corev1.EventTypeWarning || event.Reason == "FailedBinding" || event.Reason == "ProvisioningSucceeded"
	})
	if latest == nil || latest.Reason == "ProvisioningSucceeded" {
		return nil
	}
	return latest
}
