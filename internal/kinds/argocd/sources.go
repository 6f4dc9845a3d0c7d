package argocd

import (
	"cmp"
	"reflect"
	"slices"
	"time"
)

// source is left untyped, since any of its many fields changes what is rendered.
type source map[string]any

// origin is how a spec, a comparison and a sync each name their sources.
type origin struct {
	Source  source   `json:"source"`
	Sources []source `json:"sources"`
}

func (o *origin) all() []source {
	if len(o.Sources) == 0 && withoutEmpty(map[string]any(o.Source)) != nil {
		return []source{o.Source}
	}
	return o.Sources
}

// hydrator renders the dry source into a branch, which is then the one source to sync.
type hydrator struct {
	DrySource source `json:"drySource"`
	// HydrateTo is set where someone else takes the rendered commit on to the branch that is synced.
	HydrateTo  *struct{} `json:"hydrateTo"`
	SyncSource struct {
		RepoURL      string `json:"repoURL"`
		TargetBranch string `json:"targetBranch"`
		Path         string `json:"path"`
	} `json:"syncSource"`
}

type hydratorStatus struct {
	CurrentOperation struct {
		Phase   string `json:"phase"`
		Message string `json:"message"`
	} `json:"currentOperation"`
	LastSuccessfulOperation struct {
		DrySHA      string    `json:"drySHA"`
		HydratedSHA string    `json:"hydratedSHA"`
		FinishedAt  time.Time `json:"finishedAt"`
	} `json:"lastSuccessfulOperation"`
	// LastComparedDryRevision also names a commit that needed no hydration.
	LastComparedDryRevision string `json:"lastComparedDryRevision"`
}

func (app *application) sources() []source {
	h := app.Spec.SourceHydrator
	if h == nil {
		return app.Spec.all()
	}
	return []source{{
		"repoURL":        cmp.Or(h.SyncSource.RepoURL, h.DrySource.text("repoURL")),
		"targetRevision": h.SyncSource.TargetBranch,
		"path":           h.SyncSource.Path,
	}}
}

func sameSources(a, b []source) bool {
	same := func(a, b source) bool {
		return reflect.DeepEqual(withoutEmpty(map[string]any(a)), withoutEmpty(map[string]any(b)))
	}
	return len(a) > 0 && slices.EqualFunc(a, b, same)
}

// withoutEmpty drops what Argo CD leaves out when it copies a spec into the status. It returns nil if nothing is left.
func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, child := range value {
			// Among Helm's values, an empty one differs from none.
			if name == "valuesObject" {
				child = WithoutNulls(child)
			} else {
				child = withoutEmpty(child)
			}
			if child != nil {
				kept[name] = child
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		var kept []any
		for _, item := range value {
			kept = append(kept, withoutEmpty(item))
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if value != "" && value != any(false) {
			return value
		}
	}
	return nil
}

// WithoutNulls returns Helm's values as the status holds them. It is written by a merge patch, which drops each null.
func WithoutNulls(values any) any {
	object, isObject := values.(map[string]any)
	if !isObject {
		return values
	}
	kept := map[string]any{}
	for name, child := range object {
		if child != nil {
			kept[name] = WithoutNulls(child)
		}
	}
	return kept
}

func hasNullValues(sources []source) bool {
	return slices.ContainsFunc(sources, func(s source) bool {
		helm, _ := s["helm"].(map[string]any)
		values := helm["valuesObject"]
		return !reflect.DeepEqual(values, WithoutNulls(values))
	})
}
