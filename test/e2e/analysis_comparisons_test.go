package e2e

import (
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// With testACancelledRunIsNeverSuccessful, these are the ways in which the gate judges measurements
// differently from the controller.
const (
	safeguardNotEvaluated = "conditions that were never evaluated do not pass"
	safeguardNoData       = "NaN and empty results do not pass"
	safeguardNoGood       = "a pass needs a good measurement"
	safeguardTypeError    = "a type error is not retried"
)

// promSeries scripts a Prometheus metric. Each word is a vector such as "1,0", or "empty" or "error".
func promSeries(fields, words string) scriptedMetric {
	metric := scriptedMetric{fields: fields, provider: "prometheus: {address: ADDRESS, query: q}"}
	for word := range strings.FieldsSeq(words) {
		samples := `{"metric": {}, "value": [1, "` + strings.ReplaceAll(word, ",", `"]}, {"metric": {}, "value": [1, "`) + `"]}`
		switch word {
		case "error":
			metric.replies = append(metric.replies, word)
		case "empty":
			metric.replies = append(metric.replies, promReply("vector", "[]"))
		default:
			metric.replies = append(metric.replies, promReply("vector", "["+samples+"]"))
		}
	}
	return metric
}

func promReply(kind, samples string) string {
	return `{"status": "success", "data": {"resultType": "` + kind + `", "result": ` + samples + `}}`
}

// graded scripts a metric that passes on 1, fails on 0 and is inconclusive on 0.5.
func graded(fields, words string) scriptedMetric {
	return promSeries("successCondition: 'result[0] >= 1', failureCondition: 'result[0] <= 0', "+fields, words)
}

// answered scripts a metric that gets one reply, and tolerates no error.
func answered(conditions, provider, reply string) scriptedMetric {
	return scriptedMetric{"consecutiveErrorLimit: 0, " + conditions, provider, []string{reply}}
}

func agreed(name string, phase result.Phase, metrics ...scriptedMetric) comparison {
	return comparison{name: name, argo: phase, metrics: metrics}
}

func (c comparison) with(spec string) comparison {
	c.spec = spec
	return c
}

const (
	argoPass         = result.PhaseSuccessful
	argoFail         = result.PhaseFailed
	argoError        = result.PhaseError
	argoInconclusive = result.PhaseInconclusive

	scriptedWeb       = "web: {url: ADDRESS}"
	scriptedWebPath   = "web: {url: ADDRESS, jsonPath: '{$.items[*].v}'}"
	scriptedGraphite  = "graphite: {address: ADDRESS, query: target=a}"
	scriptedDatadogV1 = "datadog: {query: q, secretRef: {name: NAME, namespaced: true}}"
	scriptedDatadogV2 = "datadog: {apiVersion: v2, queries: {a: q, b: q}, formula: a/b, secretRef: {name: NAME, namespaced: true}}"
)

func analysisComparisons() []comparison {
	return slices.Concat(limitComparisons(), conditionComparisons(), providerComparisons(), invalidComparisons(), safeguardComparisons())
}

func limitComparisons() []comparison {
	const four, long = "count: 4, interval: 4s, ", "count: 1000, interval: 4s"
	return []comparison{
		agreed("count", argoPass, graded(four, "1")),
		agreed("initialDelay", argoPass, graded("initialDelay: 2s", "1")),
		agreed("the first failure", argoFail, graded(four, "1 0 1")),
		agreed("failures within their limit", argoPass, graded(four+"failureLimit: 2", "0 1 1 0")),
		agreed("failures past their limit", argoFail, graded(four+"failureLimit: 1", "0 1 0 1")),
		agreed("inconclusive within its limit", argoPass, graded(four+"inconclusiveLimit: 1", "1 0.5 1")),
		agreed("inconclusive past its limit", argoInconclusive, graded(four+"inconclusiveLimit: 1", "0.5 1 0.5")),
		agreed("errors within their limit", argoPass, graded("count: 2, interval: 4s, consecutiveErrorLimit: 1", "error 1 error 1")),
		agreed("errors past their limit", argoError, graded(four+"consecutiveErrorLimit: 1", "1 error error 1")),
		agreed("four errors by default", argoPass, graded("", "error error error error 1")),
		agreed("but not five", argoError, graded("", "error error error error error 1")),
		agreed("successes in a row end it early", argoPass, graded(four+"consecutiveSuccessLimit: 2", "1 1 0")),
		agreed("successes in a row, after failures", argoPass, graded(four+"failureLimit: -1, consecutiveSuccessLimit: 2", "0 0 1")),
		agreed("too few in a row, with no failure limit", argoFail, graded(four+"failureLimit: -1, consecutiveSuccessLimit: 2", "1 0 1 0")),
		agreed("too few in a row, with one", argoInconclusive, graded(four+"failureLimit: 2, consecutiveSuccessLimit: 2", "1 0 1 0")),
		agreed("an error breaks the row", argoInconclusive, graded("count: 2, interval: 4s, consecutiveSuccessLimit: 2", "1 error 1")),
		agreed("the failure limit comes before the row", argoFail, graded(four+"failureLimit: 1, consecutiveSuccessLimit: 2", "0 0 1")),
		agreed("limits from arguments", argoPass, graded("count: '{{args.n}}', failureLimit: '{{ args.f }}', interval: '{{args.n}}s'", "0 1")).
			with("args: [{name: 'n', value: '2'}, {name: f, value: '1'}]"),
		agreed("measurementRetention", argoPass, graded(four, "1 2 3 4")).with("measurementRetention: [{metricName: m, limit: 2}]"),
		agreed("every metric passes", argoPass, graded("", "1"), graded(four, "1")),
		agreed("one failure stops the rest", argoFail, graded(long, "1"), graded(four, "1 0")),
		agreed("failed is worse than error", argoFail, graded("consecutiveErrorLimit: 0", "error"), graded("", "0")),
		agreed("error is worse than inconclusive", argoError, graded("", "0.5"), graded("consecutiveErrorLimit: 0", "error")),
		agreed("a dry run does not count", argoPass, graded(four, "1"), graded("", "0")).with("dryRun: [{metricName: m1}]"),
		agreed("only dry runs", argoPass, graded("", "0"), graded("", "0.5")).with("dryRun: [{metricName: '.*'}]"),
	}
}

func conditionComparisons() []comparison {
	const once = "consecutiveErrorLimit: 0, "
	return []comparison{
		agreed("no conditions", argoPass, promSeries("", "0")),
		agreed("success condition met", argoPass, promSeries("successCondition: 'result[0] > 0'", "1")),
		agreed("success condition unmet", argoFail, promSeries("successCondition: 'result[0] > 0'", "0")),
		agreed("failure condition met", argoFail, promSeries("failureCondition: 'result[0] > 0'", "1")),
		agreed("failure condition unmet", argoPass, promSeries("failureCondition: 'result[0] > 0'", "0")),
		agreed("both met", argoFail, promSeries("successCondition: 'result[0] > 0', failureCondition: 'result[0] > 0'", "1")),
		agreed("neither met", argoInconclusive, graded("", "0.5")),
		agreed("all", argoFail, promSeries("successCondition: 'all(result, # < 1)'", "0,0.5,2")),
		agreed("a list compared with a number", argoError, promSeries(once+"successCondition: 'result < 1'", "0")),
		agreed("a condition that gives a number", argoError, promSeries(once+"successCondition: 'result[0]'", "1")),
		agreed("isNaN", argoPass, promSeries("successCondition: 'isNaN(result[0]) || result[0] < 1'", "NaN")),
		agreed("isInf", argoFail, promSeries("failureCondition: 'isInf(result[0])'", "+Inf")),
		agreed("len", argoPass, promSeries("successCondition: 'len(result) == 0 || result[0] < 1'", "empty")),
		agreed("a NaN beside a failure", argoFail, promSeries("failureCondition: 'any(result, # > 1)'", "NaN,2")),
		agreed("asInt and asFloat", argoPass, answered("successCondition: 'asInt(result.a) == 2 && asFloat(result.b) < 1'", scriptedWeb, `{"a": "2", "b": "0.5"}`)),
		agreed("asInt of a word", argoError, answered("successCondition: 'asInt(result) == 2'", scriptedWeb, `"two"`)),
		agreed("default", argoPass, answered("successCondition: 'default(result, 0) < 1'", scriptedDatadogV1, `{"series": []}`)),
		agreed("isNil", argoFail, answered("failureCondition: 'isNil(result)'", scriptedWebPath, `{"items": [{"v": null}]}`)),
	}
}

func providerComparisons() []comparison {
	const instant, ranged = "prometheus: {address: ADDRESS, query: q}", "prometheus: {address: ADDRESS, query: q, rangeQuery: {start: now(), end: now(), step: 1s}}"
	return []comparison{
		agreed("prometheus scalar", argoPass, answered("successCondition: result == 0.25", instant, promReply("scalar", `[1, "0.25"]`))),
		agreed("prometheus matrix", argoPass, answered("successCondition: sum(result) == 6", ranged,
			promReply("matrix", `[{"metric": {}, "values": [[1, "1"], [2, "2"]]}, {"metric": {}, "values": [[1, "3"]]}]`))),
		agreed("web first match", argoFail, answered("successCondition: result", scriptedWebPath, `{"items": [{"v": false}, {"v": true}]}`)),
		agreed("web no match", argoError, answered("successCondition: result", scriptedWebPath, `{"other": 1}`)),
		agreed("web status", argoError, answered("", scriptedWeb, "error")),
		agreed("web text with no conditions", argoPass, answered("", scriptedWeb, "OK")),
		agreed("graphite", argoPass, answered("successCondition: 'len(result) == 2 && result[1] == 2'", scriptedGraphite, `[{"datapoints": [[1.5, 1], [null, 2], [2, 3]]}]`)),
		agreed("datadog v1", argoFail, answered("successCondition: result < 1", scriptedDatadogV1, `{"series": [{"pointlist": [[1, 0], [2, 1.5]]}]}`)),
		agreed("datadog v2", argoPass, answered("successCondition: result < 1", scriptedDatadogV2, `{"data": {"attributes": {"columns": [{"values": [0.5]}]}}}`)),
	}
}

func invalidComparisons() []comparison {
	comparisons := []comparison{
		agreed("count with no interval", argoError, graded("count: 2", "1")),
		agreed("no limit at all", argoError, graded("failureLimit: -1", "1")),
		agreed("count below its limits", argoError, graded("count: 2, interval: 1s, failureLimit: 2, consecutiveSuccessLimit: 1", "1")),
		agreed("a bad duration", argoError, graded("initialDelay: soon", "1")),
		agreed("an undeclared argument", argoError, graded("count: '{{args.n}}'", "1")),
		agreed("two providers", argoError, answered("", scriptedWeb+", "+scriptedGraphite, "1")),
		agreed("a dry run of nothing", argoError, graded("", "1")).with("dryRun: [{metricName: other}]"),
	}
	for i := range comparisons {
		comparisons[i].invalid = true
	}
	return comparisons
}

func safeguardComparisons() []comparison {
	noData := func(name string, phase result.Phase, metric scriptedMetric) comparison {
		return comparison{name: name, argo: phase, metrics: []scriptedMetric{metric}, safeguard: safeguardNoData, gate: result.Inconclusive}
	}
	notEvaluated := func(name string, outcome result.Outcome, metric scriptedMetric) comparison {
		return comparison{
			name: name, argo: argoPass, metrics: []scriptedMetric{metric}, safeguard: safeguardNotEvaluated, gate: outcome, throughController: result.Inconclusive,
		}
	}
	departs := func(name, safeguard string, outcome result.Outcome, metric scriptedMetric) comparison {
		return comparison{name: name, argo: argoPass, metrics: []scriptedMetric{metric}, safeguard: safeguard, gate: outcome}
	}
	const once = "consecutiveErrorLimit: 0, "
	return []comparison{
		noData("NaN is above no threshold", argoPass, promSeries(once+"failureCondition: 'result[0] > 1'", "NaN")),
		noData("nor below any", argoFail, promSeries(once+"successCondition: 'result[0] < 1'", "NaN")),
		noData("all of nothing", argoPass, promSeries(once+"successCondition: 'all(result, # < 1)'", "empty")),
		noData("the first of nothing", argoError, promSeries(once+"successCondition: 'result[0] < 1'", "empty")),
		noData("graphite with no series", argoError, answered("successCondition: 'result[0] < 1'", scriptedGraphite, "[]")),
		noData("graphite with only nulls", argoPass, answered("failureCondition: 'any(result, # > 1)'", scriptedGraphite, `[{"datapoints": [[null, 1]]}]`)),
		noData("datadog with no series", argoError, answered("successCondition: result < 1", scriptedDatadogV1, `{"series": []}`)),
		departs("a lone failure within its limit", safeguardNoGood, result.AnalysisFailed, graded("failureLimit: 1", "0")),
		departs("three failures within their limit", safeguardNoGood, result.AnalysisFailed,
			graded("count: 3, interval: 4s, failureLimit: 3", "0")),
		departs("only inconclusive, within its limit", safeguardNoGood, result.Inconclusive, graded("inconclusiveLimit: 1", "0.5")),
		departs("a result whose type changes", safeguardTypeError, result.Error,
			scriptedMetric{"successCondition: result < 1", scriptedWeb, []string{`"0"`, "0"}}),
		notEvaluated("a login page", result.Error, answered("successCondition: result", scriptedWebPath, "<html>")),
		notEvaluated("plain text", result.AnalysisFailed, answered(`successCondition: 'result == "OK"'`, scriptedWeb, "DOWN")),
	}
}
