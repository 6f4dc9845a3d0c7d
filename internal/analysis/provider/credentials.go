package provider

import (
	"net/url"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/secret"
)

// HideCredentials adds to the mask each credential that is written in a provider's settings.
func HideCredentials(settings v1alpha1.MetricProvider, mask *secret.Mask) {
	switch {
	case settings.Prometheus != nil:
		hideRequest(mask, settings.Prometheus.Address, settings.Prometheus.Headers, settings.Prometheus.Authentication)
	case settings.Web != nil:
		hideRequest(mask, settings.Web.URL, settings.Web.Headers, settings.Web.Authentication)
	case settings.Graphite != nil:
		hideURL(mask, settings.Graphite.Address)
	case settings.Kayenta != nil:
		hideURL(mask, settings.Kayenta.Address)
	case settings.SkyWalking != nil:
		hideURL(mask, settings.SkyWalking.Address)
	case settings.Job != nil:
		pod := settings.Job.Spec.Template.Spec
		for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
			for _, variable := range container.Env {
				mask.AddNamed(variable.Name, variable.Value)
			}
		}
	}
}

func hideRequest(mask *secret.Mask, address string, headers []v1alpha1.WebMetricHeader, authentication v1alpha1.Authentication) {
	hideURL(mask, address)
	hideURL(mask, authentication.OAuth2.TokenURL)
	mask.Add(authentication.OAuth2.ClientSecret)
	for _, header := range headers {
		mask.AddNamed(header.Key, header.Value)
	}
}

func hideURL(mask *secret.Mask, address string) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		mask.Add(address) // There is no telling which part is the password.
		return
	}
	mask.AddURL(parsed)
}
