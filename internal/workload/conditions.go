package workload

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// condition holds the fields that the status conditions of all custom resources share.
type condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	ObservedGeneration int64                  `json:"observedGeneration"`
	// LastTransitionTime stays text, since not every controller writes a valid time.
	LastTransitionTime string `json:"lastTransitionTime"`
}

type conditions []condition

// get returns the zero value for a condition that is absent.
func (list conditions) get(kind string) condition {
	return find(list, func(c condition) bool { return c.Type == kind })
}

func (c condition) exists() bool  { return c.Type != "" }
func (c condition) isTrue() bool  { return c.Status == metav1.ConditionTrue }
func (c condition) isFalse() bool { return c.Status == metav1.ConditionFalse }

// outdated reports whether the condition says that it describes an earlier generation.
func (c condition) outdated(generation int64) bool {
	return c.ObservedGeneration != 0 && c.ObservedGeneration < generation
}

// text is the message, or the best that can be said without one.
func (c condition) text() string {
	if c.Message != "" || !c.exists() {
		return c.Message
	}
	return joinParts(": ", c.Type+" is "+string(c.Status), c.Reason)
}

// joinParts joins the parts that are not empty.
func joinParts(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}

// addCause adds a cause that concerns no pod.
func (r *Reading) addCause(reason, message string) {
	r.Causes = append(r.Causes, result.Cause{Reason: reason, Message: message, Count: 1})
}
