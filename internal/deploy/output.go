package deploy

import (
	"cmp"
	"io"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/redact/kubeauth"
)

const maxTailLineBytes = 1 << 10

// redactor also knows the secrets that the command is given: in its kubeconfig, its variables and its arguments.
func (c Command) redactor(cluster Cluster) *redact.Redactor {
	redactor := cmp.Or(c.Redactor, redact.New())
	kubeauth.AddKubeconfig(redactor, cluster.Kubeconfig)
	c.AddSecrets(redactor)
	return redactor
}

// AddSecrets tells a redactor of the credentials in the command's variables and arguments.
func (c Command) AddSecrets(redactor *redact.Redactor) {
	redactor.AddEnviron(c.Environ)
	for i, word := range c.Words {
		// This covers "--token=VALUE" and each part of "--set=db.password=VALUE,tag=2".
		for setting := range strings.SplitSeq(word, ",") {
			for name, value, found := strings.Cut(setting, "="); found; name, value, found = strings.Cut(value, "=") {
				redactor.AddVariable(name, value)
			}
		}
		isFlag := strings.HasPrefix(word, "-") && !strings.Contains(word, "=")
		if isFlag && i+1 < len(c.Words) && !strings.HasPrefix(c.Words[i+1], "-") {
			redactor.AddVariable(word, c.Words[i+1])
		}
	}
}

// tailWriter passes on the lines that a [redact.Writer] gives it, and keeps the last few.
type tailWriter struct {
	out   io.Writer
	limit int
	lines []string
}

// Write never fails, because a closed log is no reason to break a deploy.
func (w *tailWriter) Write(data []byte) (int, error) {
	// A carriage return ends a line too: progress bars write nothing else.
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\r' || r == '\n' }) {
		_, _ = io.WriteString(w.out, line+"\n")
		w.keep(line)
	}
	return len(data), nil
}

func (w *tailWriter) keep(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	if len(line) > maxTailLineBytes {
		line = line[:maxTailLineBytes] + "..."
	}
	w.lines = append(w.lines, strings.ToValidUTF8(line, "\uFFFD"))
	w.lines = w.lines[max(0, len(w.lines)-w.limit):]
}

func (w *tailWriter) String() string { return strings.Join(w.lines, "\n") }
