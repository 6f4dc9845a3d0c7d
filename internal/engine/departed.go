package engine

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// remember appends to a list of which only the end is of use.
func remember[T any](latest []T, item T) []T {
	const limit = 20
	return append(latest[max(len(latest)-limit+1, 0):], item)
}

// departed holds a Job's latest deleted pods as they last were before that. A Job that gives up deletes
// the very pods that show why.
type departed []*kube.Object

func (d *departed) note(before, after *workload.Reading) {
	if !after.Batch {
		return
	}
	staying := map[string]bool{}
	for _, pod := range after.Members {
		staying[string(pod.UID)] = pod.DeletionTimestamp == nil
	}
	for _, pod := range before.Members {
		if pod.DeletionTimestamp == nil && !staying[string(pod.UID)] {
			*d = remember(*d, pod)
		}
	}
}

// restore returns the reading to diagnose.
func (d *departed) restore(reading workload.Reading) *workload.Reading {
	if reading.Phase == progress.Failed {
		replaced := func(pod *kube.Object) bool {
			return slices.ContainsFunc(*d, func(kept *kube.Object) bool { return kept.UID == pod.UID })
		}
		reading.Members = slices.Concat(slices.DeleteFunc(slices.Clone(reading.Members), replaced), *d)
	}
	return &reading
}
