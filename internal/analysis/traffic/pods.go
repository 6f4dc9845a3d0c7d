package traffic

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// NoPod is a pattern that matches no pod. An empty one would match every series that has no pod label.
const NoPod = "-"

// Pods selects pods by regular expressions on their whole names.
type Pods struct {
	Match string
	// Except takes some away again. It may be empty.
	Except string
	// Sampled keeps only the pods that samplePattern matches.
	Sampled bool
}

// MaxPods is how many pods of a version are all read. Of more, a sample says as much and spares Prometheus.
const MaxPods = 500

// samplePattern matches one random name in nine, and three ordinals in ten. It leaves the last character free, by
// which pods are grouped.
const samplePattern = ".*[245]."

func (p Pods) matchers(label string) []string {
	matchers := []string{label + "=~" + strconv.Quote(p.Match)}
	if p.Except != "" {
		matchers = append(matchers, label+"!~"+strconv.Quote(p.Except))
	}
	if p.Sampled {
		matchers = append(matchers, label+"=~"+strconv.Quote(samplePattern))
	}
	return matchers
}

// Literal is a pattern for the text itself. For a pod's name it has no backslash, so a template can put it between
// any kind of quotes.
func Literal(text string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), `\.`, "[.]") }

// Exactly is a pattern for these names and no others, which spells out what they share only once.
func Exactly(names []string) string {
	endings := map[string][]string{}
	for _, name := range names {
		cut := strings.LastIndex(name, "-") + 1
		endings[name[:cut]] = append(endings[name[:cut]], Literal(name[cut:]))
	}
	var patterns []string
	for _, start := range slices.Sorted(maps.Keys(endings)) {
		slices.Sort(endings[start])
		patterns = append(patterns, Literal(start)+"(?:"+strings.Join(slices.Compact(endings[start]), "|")+")")
	}
	if len(patterns) == 0 {
		return NoPod
	}
	return strings.Join(patterns, "|")
}

// labelNames are the labels in which a scrape configuration puts a pod's name and namespace.
type labelNames struct {
	pod       string
	namespace string
}

// knownLabelNames are those of the Prometheus Operator, of Prometheus's older examples, and of OpenTelemetry.
var knownLabelNames = []labelNames{
	{pod: "pod", namespace: "namespace"},
	{pod: "kubernetes_pod_name", namespace: "kubernetes_namespace"},
	{pod: "k8s_pod_name", namespace: "k8s_namespace_name"},
	{pod: "pod_name", namespace: "namespace"},
}

const (
	// usualProbes are left out beside the paths that the pods declare, which analyze does not know.
	usualProbes = `(/actuator|/q|/-)?/(health|healthz|healthy|healthcheck|live|livez|liveness|ready|readyz|readiness|ping)(/.*)?`
	// usualMetrics are the paths that Prometheus scrapes.
	usualMetrics = `(/q)?/metrics/?|/actuator/prometheus`
)

// pathPattern also matches a route that starts with its method, as Go's ServeMux writes it.
func pathPattern(patterns ...string) string {
	return strconv.Quote("([A-Z]+ )?(" + strings.Join(patterns, "|") + ")")
}

// declaredPaths returns the patterns of the paths. The root stays in, since users ask for it too.
func declaredPaths(paths []string) []string {
	var patterns []string
	for _, path := range paths {
		if path != "/" {
			patterns = append(patterns, Literal(path))
		}
	}
	return patterns
}
