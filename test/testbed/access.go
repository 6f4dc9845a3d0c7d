package testbed

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// Context is one context of a kubeconfig file.
type Context struct {
	Name      string
	Config    *rest.Config
	Namespace string
}

// WriteKubeconfig writes a kubeconfig file whose current context is the first, and returns its path.
func WriteKubeconfig(t testing.TB, contexts ...Context) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, writeKubeconfig(path, contexts...))
	return path
}

func writeKubeconfig(path string, contexts ...Context) error {
	file := clientcmdapi.NewConfig()
	file.CurrentContext = contexts[0].Name
	for _, c := range contexts {
		file.Clusters[c.Name] = &clientcmdapi.Cluster{
			Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData, InsecureSkipTLSVerify: c.Config.Insecure,
		}
		file.AuthInfos[c.Name] = &clientcmdapi.AuthInfo{
			Token: c.Config.BearerToken, ClientCertificateData: c.Config.CertData, ClientKeyData: c.Config.KeyData, Exec: c.Config.ExecProvider,
		}
		file.Contexts[c.Name] = &clientcmdapi.Context{Cluster: c.Name, AuthInfo: c.Name, Namespace: c.Namespace}
	}
	return clientcmd.WriteToFile(*file, path)
}

// Rule allows verbs on resources of one API group. Both lists are separated by commas.
func Rule(verbs, group, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Split(verbs, ","), APIGroups: []string{group}, Resources: strings.Split(resources, ",")}
}

// WithRole returns the namespace as seen by a new service account whose Role, of the same name, has these rules.
// Only the gate and kubectl run with that account; the namespace's other methods stay an administrator's.
func (n *Namespace) WithRole(name string, rules ...rbacv1.PolicyRule) *Namespace {
	n.t.Helper()
	meta := metav1.ObjectMeta{Name: name}
	n.Apply(
		api.Ref("v1", "ServiceAccount", n.Name, name),
		&rbacv1.Role{TypeMeta: kind(rbacv1.SchemeGroupVersion, "Role"), ObjectMeta: meta, Rules: rules},
		&rbacv1.RoleBinding{
			TypeMeta: kind(rbacv1.SchemeGroupVersion, "RoleBinding"), ObjectMeta: meta,
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: n.Name, Name: name}},
		})
	if len(rules) > 0 {
		n.AwaitAllowed(name, rules[0])
	}
	return n.As(name)
}

// AwaitAllowed waits until the authorizer has learned that a service account has a rule's first permission.
func (n *Namespace) AwaitAllowed(account string, rule rbacv1.PolicyRule) {
	n.t.Helper()
	resource, subresource, _ := strings.Cut(rule.Resources[0], "/")
	attributes := map[string]string{
		"namespace": n.Name, "verb": rule.Verbs[0], "group": rule.APIGroups[0], "resource": resource, "subresource": subresource,
	}
	if len(rule.ResourceNames) > 0 {
		attributes["name"] = rule.ResourceNames[0]
	}
	review, err := json.Marshal(map[string]any{"spec": map[string]any{
		"user": "system:serviceaccount:" + n.Name + ":" + account, "resourceAttributes": attributes,
	}})
	require.NoError(n.t, err)
	n.Eventually(func(ctx context.Context) error {
		body, err := n.Cluster.Client.REST.Post().AbsPath("/apis/authorization.k8s.io/v1/subjectaccessreviews").Body(review).DoRaw(ctx)
		var reply struct{ Status struct{ Allowed bool } }
		if err != nil || json.Unmarshal(body, &reply) != nil || !reply.Status.Allowed {
			return errors.Join(errors.New("not allowed: "+string(body)), err)
		}
		return nil
	})
}

// As returns the namespace as seen by one of its service accounts.
func (n *Namespace) As(account string) *Namespace {
	n.t.Helper()
	config := rest.AnonymousClientConfig(n.Cluster.Config)
	config.BearerToken = n.Token(account)
	return n.Through(config)
}

// Through returns the namespace as reached with another address or other credentials, such as a proxy's.
func (n *Namespace) Through(config *rest.Config) *Namespace {
	n.t.Helper()
	view := *n
	view.Config = config
	view.Kubeconfig = WriteKubeconfig(n.t, Context{Name: "testbed", Config: config, Namespace: n.Name})
	return &view
}

// Token returns a new token of a service account.
func (n *Namespace) Token(account string) string {
	n.t.Helper()
	body, err := n.Cluster.Client.Post(n.t.Context(), api.Ref("v1", "ServiceAccount", n.Name, account), "token",
		`{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest"}`)
	require.NoError(n.t, err)
	var reply struct{ Status struct{ Token string } }
	require.NoError(n.t, json.Unmarshal(body, &reply))
	return reply.Status.Token
}
