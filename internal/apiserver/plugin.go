package apiserver

import (
	"context"
	"fmt"
	"hash/fnv"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const (
	// slowPlugin is longer than a cloud's plugin takes to renew a token without a login.
	slowPlugin = 5 * time.Second
	// pluginMarker is the variable by which the gate finds the plugin's processes. client-go starts them
	// without a context, and gives no handle:
	// https://github.com/kubernetes/client-go/blob/master/plugin/pkg/client/auth/exec/exec.go
	pluginMarker = "STARTED_BY_ROLLOUT_GATE"
)

// credentialPlugin tracks the requests that may be waiting for a kubeconfig's exec plugin.
type credentialPlugin struct {
	command string
	// marker is the entry in the plugin's environment, as NAME=VALUE.
	marker string

	mu    sync.Mutex
	calls map[*pluginCall]bool
}

// pluginCall is one request that is inside client-go's transport.
type pluginCall struct {
	// sent is true once the request has its credentials.
	sent atomic.Bool
}

type pluginCallKey struct{}

func (c *pluginCall) waitsForPlugin() bool { return !c.sent.Load() }

// preparePlugin checks that the config's plugin is installed, and marks its environment.
// It returns nil if no plugin will run.
func preparePlugin(config *rest.Config) (*credentialPlugin, error) {
	if config.ExecProvider == nil || config.BearerToken != "" {
		return nil, nil
	}
	provider := *config.ExecProvider
	if _, err := exec.LookPath(provider.Command); err != nil {
		message := fmt.Sprintf("the kubeconfig needs the credential plugin %q, which is not installed here. %s",
			provider.Command, provider.InstallHint)
		return nil, &kube.Error{Class: kube.Credentials, Message: strings.TrimSpace(message)}
	}
	// The value is the same forevery client of one plugin, so that client-go's cache of credentials still works.
	identity := fnv.New64a()
	fmt.Fprint(identity, provider.Command, provider.Args, provider.Env)
	marker := clientcmdapi.ExecEnvVar{Name: pluginMarker, Value: fmt.Sprintf("%d-%x", os.Getpid(), identity.Sum64())}
	provider.Env = append(slices.Clone(provider.Env), marker)
	config.ExecProvider = &provider
	return &credentialPlugin{
		command: provider.Command,
		marker:  marker.Name + "=" + marker.Value,
		calls:   map[*pluginCall]bool{},
	}, nil
}

func (p *credentialPlugin) track(ctx context.Context) (context.Context, *pluginCall) {
	call := new(pluginCall)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls[call] = true
	return context.WithValue(ctx, pluginCallKey{}, call), call
}

func (p *credentialPlugin) untrack(call *pluginCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.calls, call)
}

func (p *credentialPlugin) running() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for call := range p.calls {
		if call.waitsForPlugin() {
			return true
		}
	}
	return false
}

// stop kills the plugin if a request still waits for it. Each waiting request starts it again in turn, so stop
// repeats until none is left.
func (p *credentialPlugin) stop() {
	const limit = 500 * time.Millisecond
	if p == nil || !canKillMarked {
		return
	}
	for started := time.Now(); p.running() && time.Since(started) < limit; time.Sleep(time.Millisecond) {
		killMarked(p.marker)
	}
}

func (p *credentialPlugin) slowWarning() string {
	return fmt.Sprintf("the credential plugin %q took more than %s, as it does when it waits for a login",
		p.command, slowPlugin)
}

func (p *credentialPlugin) stuckError() *kube.Error {
	return &kube.Error{Class: kube.Credentials, Message: fmt.Sprintf(
		"the credential plugin %q has not returned, and may be waiting for a login. "+
			"Log in first, or use credentials that need no person", p.command)}
}

// pluginFailure leaves out a decoding error's detail, which quotes what the plugin printed.
func pluginFailure(text string) string {
	if strings.Contains(text, "decoding stdout") {
		return "the credential plugin did not print an ExecCredential"
	}
	return "the credential plugin failed: " + text
}
