package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/cluster"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// controllerNamespace is where Argo Rollouts is usually installed, and so where its Secrets are.
const controllerNamespace = "argo-rollouts"

// datadogKeys are the credentials of a Datadog account, and the address of its site.
type datadogKeys struct{ address, apiKey, appKey string }

func (a datadogKeys) complete() bool { return a.apiKey != "" && a.appKey != "" }

// findDatadogKeys looks where Argo Rollouts does. The gate has no namespace of its own, so the analysis's
// namespace stands in for it, before the controller's.
func findDatadogKeys(ctx context.Context, ref v1alpha1.SecretRef, client *cluster.Client) (datadogKeys, error) {
	if ref.Name == "" && ref.Namespaced {
		return datadogKeys{}, errors.New("datadog.secretRef.namespaced needs a name")
	}
	if ref.Name != "" {
		return datadogKeysFromSecret(ctx, ref, client)
	}
	keys := datadogKeys{apiKey: os.Getenv("DD_API_KEY"), appKey: os.Getenv("DD_APP_KEY")}
	if keys.complete() {
		return keys, nil
	}
	keys, err := datadogKeysFromSecret(ctx, ref, client)
	if err != nil {
		return keys, fmt.Errorf("DD_API_KEY and DD_APP_KEY are not both set, and %w", err)
	}
	return keys, nil
}

func datadogKeysFromSecret(ctx context.Context, ref v1alpha1.SecretRef, client *cluster.Client) (datadogKeys, error) {
	name := cmp.Or(ref.Name, "datadog")
	own, err := client.Namespace()
	if err != nil {
		return datadogKeys{}, fmt.Errorf("cannot read Secret %s: %w", name, err)
	}
	namespaces := []string{own}
	if !ref.Namespaced {
		namespaces = slices.Compact(append(namespaces, controllerNamespace))
	}
	var forbidden error
	for _, namespace := range namespaces {
		data, err := client.Secret(ctx, namespace, name)
		keys := datadogKeys{
			address: string(data["address"]),
			apiKey:  string(data["api-key"]),
			appKey:  string(data["app-key"]),
		}
		switch {
		case keys.complete():
			return keys, nil
		case kube.ClassOf(err) == kube.Forbidden:
			forbidden = cmp.Or(forbidden, err)
		case err != nil && !errors.Is(err, cluster.ErrMissing):
			return keys, err
		}
	}
	notFound := fmt.Errorf("no Secret %s with api-key and app-key was found in namespace %s",
		name, strings.Join(namespaces, " or "))
	if forbidden != nil {
		return datadogKeys{}, fmt.Errorf("%w: %w", notFound, forbidden)
	}
	return datadogKeys{}, notFound
}
