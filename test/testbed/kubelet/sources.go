package kubelet

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// A source is a Secret or ConfigMap that a pod refers to.
type source struct {
	kind, name string
	optional   *bool
}

func volumeSources(volume corev1.Volume) []source {
	switch {
	case volume.ConfigMap != nil:
		return []source{{"ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Optional}}
	case volume.Secret != nil:
		return []source{{"Secret", volume.Secret.SecretName, volume.Secret.Optional}}
	}
	return nil
}

func environmentSources(spec *corev1.Container) []source {
	var sources []source
	for _, variable := range spec.Env {
		switch from := variable.ValueFrom; {
		case from != nil && from.SecretKeyRef != nil:
			sources = append(sources, source{"Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Optional})
		case from != nil && from.ConfigMapKeyRef != nil:
			sources = append(sources, source{"ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional})
		}
	}
	for _, from := range spec.EnvFrom {
		switch {
		case from.SecretRef != nil:
			sources = append(sources, source{"Secret", from.SecretRef.Name, from.SecretRef.Optional})
		case from.ConfigMapRef != nil:
			sources = append(sources, source{"ConfigMap", from.ConfigMapRef.Name, from.ConfigMapRef.Optional})
		}
	}
	return sources
}

// firstAbsent returns the kubelet's complaint about the first required source that does not exist.
func (p *pod) firstAbsent(ctx context.Context, sources []source) string {
	for _, s := range sources {
		if s.optional != nil && *s.optional {
			continue
		}
		if _, err := api.Get(ctx, p.kubelet.client, api.Ref("v1", s.kind, p.key.Namespace, s.name)); apierrors.IsNotFound(err) {
			return fmt.Sprintf("%s %q not found", strings.ToLower(s.kind), s.name)
		}
	}
	return ""
}
