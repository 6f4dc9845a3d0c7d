package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"sync"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

const (
	// maxWarnings bounds the warnings of a server or webhook that words each one differently.
	maxWarnings = 20
	// apiWarningCode is the only code that Kubernetes sends: https://kubernetes.io/blog/2020/09/03/warnings/
	apiWarningCode = 299
)

// warningQueue holds each distinct warning of a run.
type warningQueue struct {
	added chan struct{}

	mu    sync.Mutex
	all   []string
	taken int
}

func (w *warningQueue) add(warning string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.all) >= maxWarnings || slices.Contains(w.all, warning) {
		return
	}
	w.all = append(w.all, warning)
	select {
	case w.added <- struct{}{}:
	default:
	}
}

func (c *Client) queueWarnings(header http.Header) {
	// A header that cannot be parsed is a proxy's, and is left out.
	warnings, _ := utilnet.ParseWarningHeaders(header.Values("Warning"))
	for _, warning := range warnings {
		if warning.Code == apiWarningCode && warning.Text != "" {
			c.warnings.add(fmt.Sprintf("the API server warns: %.1000s", c.redactor.Text(warning.Text)))
		}
	}
}

// TakeWarnings returns the warnings that no earlier call has returned: the API server's Warning headers, and a
// slow credential plugin. Each is returned once, however often it recurs.
func (c *Client) TakeWarnings() []string {
	w := &c.warnings
	w.mu.Lock()
	defer w.mu.Unlock()
	fresh := slices.Clone(w.all[w.taken:])
	w.taken = len(w.all)
	return fresh
}

// WarningAdded receives a value after a warning was queued for [Client.TakeWarnings].
func (c *Client) WarningAdded() <-chan struct{} { return c.warnings.added }
