package deploy

import (
	"encoding/base64"
	"io"
	"net/url"
	"regexp"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/report/sink"
)

const (
	// maxLineBytes is where a line that does not end is broken.
	maxLineBytes     = 64 << 10
	maxTailLineBytes = 1 << 10
	// shortestSecret keeps a test token such as "admin" from blanking ordinary words.
	shortestSecret = 8
)

// output passes a command's lines on without the kubeconfig's secrets, and keeps the last few.
// Writing to it never fails: a closed log is no reason to break a deploy.
type output struct {
	sink.Lines
	last []string
}

func newOutput(out io.Writer, secrets []string, tailLines int) *output {
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[redacted]")
		}
	}
	redact := strings.NewReplacer(pairs...)
	o := &output{Lines: sink.Lines{Limit: maxLineBytes}}
	o.Emit = func(raw []byte) {
		line := redact.Replace(string(raw))
		_, _ = io.WriteString(out, line+"\n")
		o.keep(line, tailLines)
	}
	return o
}

func (o *output) keep(line string, limit int) {
	if strings.TrimSpace(line) == "" {
		return
	}
	if len(line) > maxTailLineBytes {
		line = line[:maxTailLineBytes] + "..."
	}
	o.last = append(o.last, strings.ToValidUTF8(line, "\uFFFD"))
	o.last = o.last[max(0, len(o.last)-limit):]
}

func (o *output) tail() string { return strings.Join(o.last, "\n") }

// secretName picks the settings of an auth provider or a credential plugin that are secret, unlike a region or a profile.
var secretName = regexp.MustCompile(`(?i)token|secret|password|key`)

func secretsOf(config *clientcmdapi.Config) []string {
	var secrets []string
	named := func(name, value string) {
		if secretName.MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	for _, user := range config.AuthInfos {
		secrets = append(secrets, user.Token, user.Password, base64.StdEncoding.EncodeToString(user.ClientKeyData))
		if user.AuthProvider != nil {
			for name, value := range user.AuthProvider.Config {
				named(name, value)
			}
		}
		if user.Exec != nil {
			for _, variable := range user.Exec.Env {
				named(variable.Name, variable.Value)
			}
		}
	}
	for _, cluster := range config.Clusters {
		for _, address := range []string{cluster.Server, cluster.ProxyURL} {
			if parsed, err := url.Parse(address); err == nil {
				password, _ := parsed.User.Password()
				_, escaped, _ := strings.Cut(parsed.User.String(), ":")
				secrets = append(secrets, password, escaped)
			}
		}
	}
	return secrets
}
