package engine

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const maxWarnings = 100

// warnings holds each distinct warning once, in the order in which they came.
type warnings struct {
	seen map[string]bool
	kept []string
}

func (e *Engine) warn(text string) {
	w := &e.warnings
	if w.seen[text] {
		return
	}
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	w.seen[text] = true
	if len(w.kept) < maxWarnings {
		w.kept = append(w.kept, text)
		e.show(result.Update{Warning: text})
	}
}

func (e *Engine) warnOfRefusal(en *entry) {
	switch class := en.failure.Class; {
	case class == kube.Forbidden:
		e.warn("not allowed to " + workload.Permission(en.query) + ", so the report has less detail")
	case class == kube.NotFound || class == kube.NotRecorded:
	case !en.query.IsLog(): // Asking for the log of a run that never was is refused as a matter of course.
		e.warn(en.failure.Message)
	}
}

func (w *warnings) list() []string {
	list := append([]string{}, w.kept...)
	if more := len(w.seen) - len(w.kept); more > 0 {
		list = append(list, fmt.Sprintf("%d more warnings are left out", more))
	}
	return list
}
