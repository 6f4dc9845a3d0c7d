package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rollout-gate/rollout-gate/internal/access"
	"github.com/rollout-gate/rollout-gate/internal/analysis/cluster"
)

// serviceProxy sends the requests for one Service through the API server, with the cluster's credentials. The API
// server removes those before it passes a request on:
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/apiserver/pkg/endpoints/filters/authentication.go
type serviceProxy struct {
	cluster *cluster.Client
	// address is the provider's, and path is that of the Service's proxy on the API server.
	address   *url.URL
	path      string
	namespace string
}

// newServiceProxy returns nil for an address whose host is not NAME.NAMESPACE, or NAME.NAMESPACE.svc and any domain.
func newServiceProxy(client *cluster.Client, address *url.URL) *serviceProxy {
	parts := strings.Split(strings.ToLower(strings.TrimSuffix(address.Hostname(), ".")), ".")
	if len(parts) < 2 || len(parts) > 2 && parts[2] != "svc" {
		return nil
	}
	name := parts[0]
	namespace := parts[1]
	if len(validation.IsDNS1123Label(name))+len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil
	}
	return &serviceProxy{
		cluster:   client,
		address:   address,
		path:      fmt.Sprintf("/api/v1/namespaces/%s/services/%s:%s:%s/proxy", namespace, address.Scheme, name, portOf(address)),
		namespace: namespace,
	}
}

// check refuses the settings that would not reach the provider, or that the API server would take as meant for it.
func (p *serviceProxy) check(settings endpoint) error {
	needsAuthorization := p.address.User != nil || settings.oauth2.TokenURL != "" || settings.sigv4 != v1alpha1.Sigv4Config{}
	for _, header := range settings.headers {
		name := http.CanonicalHeaderKey(header.Key)
		needsAuthorization = needsAuthorization || name == "Authorization"
		if name == "Host" || strings.HasPrefix(name, "Impersonate-") {
			return fmt.Errorf("--via-cluster cannot pass the header %s on to %s, since the API server takes it for its own", name, p.address.Host)
		}
	}
	if needsAuthorization {
		return fmt.Errorf("--via-cluster cannot be used for %s, which needs an Authorization header: the API server's "+
			"service proxy removes that header. Reach it directly, or through kubectl port-forward", p.address.Host)
	}
	return checkProxyPath(p.address.Path)
}

// checkProxyPath keeps a request, with the cluster's credentials, from the rest of the API.
func checkProxyPath(path string) error {
	if slices.Contains(strings.Split(path, "/"), "..") {
		return errors.New(`--via-cluster takes no path with ".." in it`)
	}
	return nil
}

// RoundTrip also gets each redirect, and refuses one that leaves the Service.
func (p *serviceProxy) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host != p.address.Host {
		return nil, fmt.Errorf("it redirects to %s, and --via-cluster follows no redirect to another server", request.URL.Host)
	}
	if err := checkProxyPath(request.URL.Path); err != nil {
		return nil, err
	}
	response, err := p.cluster.Forward(request, p.path+cmp.Or(request.URL.EscapedPath(), "/"))
	if err != nil {
		return nil, err
	}
	// The API server writes its own address and path into a redirect within the Service.
	if _, within, found := strings.Cut(response.Header.Get("Location"), "/proxy/"); found && p.isOwn(response) {
		response.Header.Set("Location", "/"+within)
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	return p.readFailure(request, response)
}

func (p *serviceProxy) isOwn(response *http.Response) bool {
	location, err := url.Parse(response.Header.Get("Location"))
	return err == nil && strings.Contains(location.Path, "/api/v1/namespaces/"+p.namespace+"/services/")
}

// readFailure makes an error of the API server's own refusal, and hands on the provider's as it is.
func (p *serviceProxy) readFailure(request *http.Request, response *http.Response) (*http.Response, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxExcerptBytes))
	if err != nil {
		return nil, err
	}
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Kind != "Status" {
		failure := *response
		failure.Body = io.NopCloser(strings.NewReader(string(body)))
		return &failure, nil
	}
	if response.StatusCode == http.StatusForbidden {
		return nil, fmt.Errorf("--via-cluster needs the permission to %s services/proxy in namespace %s: %s",
			access.VerbOf(request.Method), p.namespace, status.Message)
	}
	return nil, fmt.Errorf("the API server's service proxy answered %d: %s", response.StatusCode, status.Message)
}
