package workload

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// MarkConditions is the measure of progress that [Conditions.CountTrue] gives.
const MarkConditions progress.Mark = "conditions met"

// Condition holds the fields that the status conditions of all kinds share.
type Condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	ObservedGeneration int64                  `json:"observedGeneration"`
	// LastTransitionTime stays text, since not every controller writes a valid time.
	LastTransitionTime string `json:"lastTransitionTime"`
}

// Conditions is a status's list of conditions.
type Conditions []Condition

// Get returns the zero value for a condition that is absent.
func (list Conditions) Get(kind string) Condition {
	return Find(list, func(c Condition) bool { return c.Type == kind })
}

// CountTrue counts the conditions that are true, less those whose being true is no good news.
func (list Conditions) CountTrue() int {
	count := 0
	for _, c := range list {
		if c.IsTrue() && c.Type != "Reconciling" && c.Type != "Stalled" {
			count++
		}
	}
	return count
}

// Exists is false for the zero value.
func (c Condition) Exists() bool { return c.Type != "" }

// IsTrue reports whether the status is True.
func (c Condition) IsTrue() bool { return c.Status == metav1.ConditionTrue }

// IsFalse reports whether the status is False, as opposed to Unknown or absent.
func (c Condition) IsFalse() bool { return c.Status == metav1.ConditionFalse }

// Outdated reports whether the condition says that it describes an earlier generation.
func (c Condition) Outdated(generation int64) bool {
	return c.ObservedGeneration != 0 && c.ObservedGeneration < generation
}

// Text is the message, or the best that can be said without one.
func (c Condition) Text() string {
	if c.Message != "" || !c.Exists() {
		return c.Message
	}
	return phrase.Join(": ", c.Type+" is "+string(c.Status), c.Reason)
}
