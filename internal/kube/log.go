package kube

import (
	"strings"
)

// LogTail picks the end of a container's log.
type LogTail struct {
	Container string `json:"container"`
	Previous  bool   `json:"previous,omitempty"`
	Lines     int    `json:"lines"`
}

// LogOf asks for a log of the pod's.
func LogOf(pod *Pod, tail LogTail) Query {
	return Query{Resource: Pods, Namespace: pod.Namespace, Name: pod.Name, Log: tail}
}

// LogGone reports whether text is what the kubelet sends, with status 200, for a run that it has removed.
func LogGone(text string) bool { return strings.HasPrefix(text, "unable to retrieve container logs") }
