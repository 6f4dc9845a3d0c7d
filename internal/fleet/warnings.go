package fleet

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

// warnings holds each text once, with the clusters that gave it. The zero value is ready.
type warnings struct {
	texts    []string
	clusters map[string][]string
}

// add takes "" for the run itself, and reports whether the text is new.
func (w *warnings) add(cluster, text string) bool {
	if w.clusters == nil {
		w.clusters = map[string][]string{}
	}
	clusters, known := w.clusters[text]
	if !known {
		w.texts = append(w.texts, text)
	}
	if !slices.Contains(clusters, cluster) {
		w.clusters[text] = append(clusters, cluster)
	}
	return !known
}

func (w *warnings) list() []string {
	list := make([]string, len(w.texts))
	for i, text := range w.texts {
		list[i] = phrase.Join(": ", someOf(w.clusters[text]), text)
	}
	return list
}
