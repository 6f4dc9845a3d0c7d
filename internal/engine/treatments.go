package engine

import (
	"maps"

	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// What becomes of a release's member depends on its kind, which only the cluster can tell. The driver is asked
// once for each kind.

type treatmentKey struct {
	kind        workload.MemberKind
	destination bool
}

type treatmentEntry struct {
	// treatment is nil while the answer is on its way.
	treatment *workload.Treatment
	// early says that the question was put before a release was applied, which may have installed the kind.
	early bool
}

// treatmentOf returns nil until the driver has answered.
func (e *Engine) treatmentOf(kind workload.MemberKind, destination bool) *workload.Treatment {
	key := treatmentKey{kind: kind, destination: destination}
	if e.treatments[key] == nil {
		e.treatments[key] = &treatmentEntry{}
		e.requests.Classify = append(e.requests.Classify, workload.Treatment{Kind: kind, Destination: destination})
	}
	return e.treatments[key].treatment
}

func (e *Engine) classified(treatments []workload.Treatment) {
	for _, treatment := range treatments {
		key := treatmentKey{kind: treatment.Kind, destination: treatment.Destination}
		if asked := e.treatments[key]; asked != nil && asked.early && treatment.Problem != "" {
			delete(e.treatments, key)
		} else {
			e.treatments[key] = &treatmentEntry{treatment: &treatment}
		}
	}
	for _, f := range e.targets.all {
		if f.release.unclassified {
			f.stepSoon()
		}
	}
}

// forgetProblems has the kinds that were not served looked up again.
func (e *Engine) forgetProblems() {
	maps.DeleteFunc(e.treatments, func(_ treatmentKey, entry *treatmentEntry) bool {
		return entry.treatment != nil && entry.treatment.Problem != ""
	})
	for _, entry := range e.treatments {
		entry.early = entry.treatment == nil
	}
}
