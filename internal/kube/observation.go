package kube

import "time"

// Observation is news about one query.
type Observation struct {
	Type  ObservationType `json:"type"`
	Query Query           `json:"query"`
	// Fetched marks the reply to a one-time read, as opposed to news from a watch or poll.
	Fetched bool      `json:"fetched,omitempty"`
	Objects []*Object `json:"objects,omitempty"`
	// Version is the resource version of a list.
	Version string `json:"version,omitempty"`
	Log     string `json:"log,omitempty"`

	Class   Class  `json:"class,omitempty"`
	Message string `json:"message,omitempty"`
	// ServerTime is the API server's clock. It is zero before first contact.
	ServerTime time.Time `json:"serverTime,omitzero"`
	// Contacted says that the API server has answered at least once in this run.
	Contacted bool `json:"contacted,omitempty"`
}

// ObservationType says what an observation means.
type ObservationType string

// The types of observation.
const (
	// Loaded carries all that matches the query.
	Loaded  ObservationType = "loaded"
	Changed ObservationType = "changed"
	Deleted ObservationType = "deleted"
	// Unchanged answers a fetch that a replay makes and the recorded run did not.
	Unchanged ObservationType = "unchanged"
	// Lost is a failure that is being retried. The query's objects are stale until it is next loaded.
	Lost ObservationType = "lost"
	// Refused is a failure that will last.
	Refused ObservationType = "refused"
	// Notice carries a warning for the user.
	Notice ObservationType = "notice"
)

// SilenceLimit is the longest that a dead watch can go unnoticed.
const SilenceLimit = 70 * time.Second
