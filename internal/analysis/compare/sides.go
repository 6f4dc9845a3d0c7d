package compare

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/traffic"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
)

// Kubernetes names a pod after its owner, cut to maxNamePrefix, and five random characters:
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/staging/src/k8s.io/apiserver/pkg/storage/names/generate.go
const (
	maxNamePrefix = 58
	randomLength  = 5
	randomSuffix  = "[a-z0-9]{5}"
	anyHash       = "[bcdfghjklmnpqrstvwxz2456789]{5,10}"
)

// maxNamed is how many pods of a side a query lists, where no pattern tells the sides apart. The rest are not read.
const maxNamed = 100

// Sides says which series are the new version's, and which the old one's.
type Sides struct {
	Namespace string
	New       traffic.Pods
	Old       traffic.Pods
	// Reused says that a new pod may have the name of an old one, so that their start divides the series.
	Reused bool
	// FirstStart is when the rollout began, and LastStart when its last pod became ready. They are zero if unknown.
	FirstStart time.Time
	LastStart  time.Time

	ProbePaths   []string
	MetricsPaths []string
	ProbeRate    float64
}

// Named returns the sides that the user's patterns select. Equal patterns are divided by time.
func Named(namespace, newPods, oldPods string) Sides {
	sides := Sides{Namespace: namespace, New: traffic.Pods{Match: newPods}, Old: traffic.Pods{Match: oldPods}}
	sides.Reused = newPods == oldPods
	if !sides.Reused {
		sides.Old.Except = newPods
	}
	return sides
}

// Of returns the sides of a workload.
func Of(w verdict.Workload) Sides {
	sides := Sides{
		Namespace:    w.Namespace,
		FirstStart:   w.FirstStart,
		LastStart:    w.LastStart,
		ProbePaths:   w.ProbePaths,
		MetricsPaths: w.MetricsPaths,
		ProbeRate:    w.ProbeRate,
	}
	switch {
	case NamesTell(w) && w.OldServed && isWhole(w.Old.ReplicaSet):
		sides.New.Match = Pattern(w.New)
		sides.Old.Match = Pattern(w.Old)
	case NamesTell(w):
		// The revision before may be one that never served, so take whichever did.
		sides.New.Match = Pattern(w.New)
		sides.Old.Match = traffic.Literal(strings.TrimSuffix(w.New.ReplicaSet, w.New.Hash)) + anyHash + "-" + randomSuffix
		sides.Old.Except = sides.New.Match
	case len(w.Old.Pods) > 0:
		sides.New.Match = traffic.Exactly(spread(w.New.Pods))
		sides.Old.Match = traffic.Exactly(spread(w.Old.Pods))
		sides.Reused = true
		return sides
	default:
		sides.New.Match = family(w.New.Pods)
		sides.Old = sides.New
		sides.Reused = true
	}
	sides.New.Sampled = len(w.New.Pods) > traffic.MaxPods
	sides.Old.Sampled = sides.New.Sampled && len(w.Old.Pods) == 0
	return sides
}

// NamesTell reports whether a pod's name says that it is new, also for a pod that is yet to come.
func NamesTell(w verdict.Workload) bool { return isWhole(w.New.ReplicaSet) }

// isWhole reports whether the pods' names hold all of their ReplicaSet's.
func isWhole(replicaSet string) bool { return replicaSet != "" && len(replicaSet) < maxNamePrefix }

// Pattern matches the pods of a version and no others.
func Pattern(version verdict.Version) string {
	if isWhole(version.ReplicaSet) {
		return traffic.Literal(version.ReplicaSet) + "-" + randomSuffix
	}
	return traffic.Exactly(version.Pods)
}

// family matches every name that the owner of these pods gives.
func family(names []string) string {
	patterns := map[string]bool{}
	for _, name := range names {
		stem := strings.TrimRight(name, "0123456789")
		isOrdinal := strings.HasSuffix(stem, "-") && len(name)-len(stem) < randomLength
		switch {
		case isOrdinal:
			patterns[traffic.Literal(stem)+"[0-9]+"] = true
		case len(name) > randomLength:
			patterns[traffic.Literal(name[:len(name)-randomLength])+randomSuffix] = true
		default:
			patterns[traffic.Literal(name)] = true
		}
	}
	if len(patterns) == 0 {
		return traffic.NoPod
	}
	return strings.Join(slices.Sorted(maps.Keys(patterns)), "|")
}

// spread picks at most maxNamed names, evenly.
func spread(names []string) []string {
	picked := make([]string, min(len(names), maxNamed))
	for i := range picked {
		picked[i] = names[i*len(names)/len(picked)]
	}
	return picked
}
