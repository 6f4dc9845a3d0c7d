package observe

import (
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Event is news about one query. Recordings store it as it is, so its JSON form is a stored format.
type Event struct {
	Type  Type       `json:"type"`
	Query kube.Query `json:"query"`
	// Fetched marks the reply to a fetch, as opposed to news from following the query.
	Fetched bool           `json:"fetched,omitempty"`
	Objects []*kube.Object `json:"objects,omitempty"`
	// Version is the resource version of a list.
	Version string `json:"version,omitempty"`
	Log     string `json:"log,omitempty"`

	Class   kube.Class `json:"class,omitempty"`
	Message string     `json:"message,omitempty"`
	// ServerTime is the API server's clock. It is zero before first contact.
	ServerTime time.Time `json:"serverTime,omitzero"`
	Contacted  bool      `json:"contacted,omitempty"`
}

// Type says what an event means.
type Type string

// The types of event.
const (
	// Loaded carries all that matches the query.
	Loaded  Type = "loaded"
	Changed Type = "changed"
	Deleted Type = "deleted"
	// Unchanged answers a fetch that only a replay made.
	Unchanged Type = "unchanged"
	// Lost is a failure that is being retried. The query is out of sight until it is next loaded.
	Lost Type = "lost"
	// Refused is a failure that will last.
	Refused Type = "refused"
	// Notice carries a warning for the user.
	Notice Type = "notice"
)

const (
	maxLogLine = 1000
	maxLogTail = 16 << 10
)

// clipLog keeps the end of a log, and the start of each line in it.
func clipLog(log string) string {
	lines := strings.Split(strings.TrimRight(log, "\r\n"), "\n")
	size, first := 0, len(lines)
	for ; first > 0; first-- {
		line := strings.TrimSuffix(lines[first-1], "\r")
		if len(line) > maxLogLine {
			line = line[:maxLogLine] + "…"
		}
		if size += len(line) + 1; size > maxLogTail {
			break
		}
		lines[first-1] = strings.ToValidUTF8(line, "\uFFFD")
	}
	return strings.Join(lines[first:], "\n")
}
