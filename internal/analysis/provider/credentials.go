package provider

import (
	"net/url"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/redact"
)

func addJobCredentials(provider settings, redactor *redact.Redactor) {
	pod := provider.Job.Spec.Template.Spec
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, variable := range container.Env {
			redactor.AddVariable(variable.Name, variable.Value)
		}
	}
}

func addRequestCredentials(
	redactor *redact.Redactor, address string, headers []v1alpha1.WebMetricHeader, auth v1alpha1.Authentication,
) {
	addURLCredentials(redactor, address)
	addURLCredentials(redactor, auth.OAuth2.TokenURL)
	redactor.Add(auth.OAuth2.ClientSecret)
	for _, header := range headers {
		redactor.AddVariable(header.Key, header.Value)
	}
}

func addURLCredentials(redactor *redact.Redactor, address string) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		redactor.Add(address) // There is no telling which part is the password.
		return
	}
	redactor.AddURL(parsed)
}
