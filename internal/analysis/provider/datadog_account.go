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

	"github.com/rollout-gate/rollout-gate/internal/analysis/site"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// controllerNamespace is where Argo Rollouts is usually installed, and so where its Secrets are.
const controllerNamespace = "argo-rollouts"

type datadogAccount struct{ address, apiKey, appKey string }

func (a datadogAccount) complete() bool { return a.apiKey != "" && a.appKey != "" }

// findDatadogAccount looks where Argo Rollouts does. The gate has no namespace of its own, so the analysis's
// namespace stands in for it, before the controller's.
func findDatadogAccount(ctx context.Context, ref v1alpha1.SecretRef, cluster *site.Site) (datadogAccount, error) {
	if ref.Name == "" && ref.Namespaced {
		return datadogAccount{}, errors.New("datadog.secretRef.namespaced needs a name")
	}
	if ref.Name != "" {
		return datadogAccountFromSecret(ctx, ref, cluster)
	}
	account := datadogAccount{apiKey: os.Getenv("DD_API_KEY"), appKey: os.Getenv("DD_APP_KEY")}
	if account.complete() {
		return account, nil
	}
	account, err := datadogAccountFromSecret(ctx, ref, cluster)
	if err != nil {
		return account, fmt.Errorf("DD_API_KEY and DD_APP_KEY are not both set, and %w", err)
	}
	return account, nil
}

func datadogAccountFromSecret(ctx context.Context, ref v1alpha1.SecretRef, cluster *site.Site) (datadogAccount, error) {
	name := cmp.Or(ref.Name, "datadog")
	own, err := cluster.Namespace()
	if err != nil {
		return datadogAccount{}, fmt.Errorf("cannot read Secret %s: %w", name, err)
	}
	namespaces := []string{own}
	if !ref.Namespaced {
		namespaces = slices.Compact(append(namespaces, controllerNamespace))
	}
	var refusal error
	for _, namespace := range namespaces {
		data, err := cluster.Secret(ctx, namespace, name)
		account := datadogAccount{address: string(data["address"]), apiKey: string(data["api-key"]), appKey: string(data["app-key"])}
		switch {
		case account.complete():
			return account, nil
		case kube.ClassOf(err) == kube.Forbidden:
			refusal = cmp.Or(refusal, err)
		case err != nil && !errors.Is(err, site.ErrMissing):
			return account, err
		}
	}
	absence := fmt.Errorf("no Secret %s with api-key and app-key was found in namespace %s", name, strings.Join(namespaces, " or "))
	if refusal != nil {
		return datadogAccount{}, fmt.Errorf("%w: %w", absence, refusal)
	}
	return datadogAccount{}, absence
}
