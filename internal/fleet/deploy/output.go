package deploy

import (
	"bytes"
	"encoding/base64"
	"io"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const (
	// maxLineBytes is where a line that does not end is broken.
	maxLineBytes     = 64 << 10
	maxTailLineBytes = 1 << 10
	// shortestSecret keeps a test token such as "admin" from blanking ordinary words.
	shortestSecret = 8
)

// output passes a command's lines on without the kubeconfig's secrets, and keeps the last few.
type output struct {
	out       io.Writer
	redact    *strings.Replacer
	tailLines int
	pending   []byte
	last      []string
}

func newOutput(out io.Writer, secrets []string, tailLines int) *output {
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[redacted]")
		}
	}
	return &output{out: out, redact: strings.NewReplacer(pairs...), tailLines: tailLines}
}

func secretsOf(config *clientcmdapi.Config) []string {
	var secrets []string
	for _, user := range config.AuthInfos {
		secrets = append(secrets, user.Token, user.Password, base64.StdEncoding.EncodeToString(user.ClientKeyData))
		if provider := user.AuthProvider; provider != nil {
			secrets = append(secrets, provider.Config["id-token"], provider.Config["refresh-token"], provider.Config["client-secret"])
		}
	}
	return secrets
}

// Write never fails: a closed log is no reason to break a deploy.
func (o *output) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		o.pending = append(o.pending, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(o.pending) >= maxLineBytes {
			o.flush()
		}
	}
	return len(p), nil
}

func (o *output) flush() {
	if len(o.pending) == 0 {
		return
	}
	line := o.redact.Replace(strings.TrimRight(string(o.pending), "\r\n"))
	o.pending = o.pending[:0]
	_, _ = io.WriteString(o.out, line+"\n")
	if strings.TrimSpace(line) == "" {
		return
	}
	if len(line) > maxTailLineBytes {
		line = line[:maxTailLineBytes] + "..."
	}
	o.last = append(o.last, strings.ToValidUTF8(line, "\uFFFD"))
	o.last = o.last[max(0, len(o.last)-o.tailLines):]
}

func (o *output) tail() string { return strings.Join(o.last, "\n") }
