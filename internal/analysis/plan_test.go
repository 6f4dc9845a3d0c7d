package analysis

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
)

// anyWeb is never asked: a test only loads it, puts a script in its place, or hands it to a fake controller.
const anyWeb = "provider: {web: {url: 'http://service.invalid'}}"

func templateOf(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

// oneMetric is a template with a web metric called m, that has these further fields.
func oneMetric(fields string) string {
	return templateOf("t", "metrics: [{name: m, "+anyWeb+", "+fields+"}]")
}

// load reads the text as checks.yaml, with no cluster to be had.
func load(t *testing.T, text string, options Options) (*Plan, error) {
	path := filepath.Join(t.TempDir(), "checks.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	options.Templates = append(options.Templates, path)
	return Load(t.Context(), options, withoutCluster(shopWeb))
}

var shopWeb = verdict.Subject{Namespace: "shop", Name: "web"}

func withoutCluster(targets ...verdict.Subject) Env {
	return Env{
		ReadFile: yamldoc.ReadFile,
		Targets:  targets,
		Connect:  func() (*apiserver.Client, string, error) { return nil, "", errors.New("no cluster is configured") },
	}
}

// writeFiles returns the paths of files called 1.yaml, 2.yaml and so on.
func writeFiles(t *testing.T, texts ...string) []string {
	folder := t.TempDir()
	var paths []string
	for i, text := range texts {
		path := filepath.Join(folder, fmt.Sprint(i+1, ".yaml"))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		paths = append(paths, path)
	}
	return paths
}

func TestBadMetricsAreRefusedByFileAndName(t *testing.T) {
	for fields, want := range map[string]string{
		"interval: 5 minutes, count: 2":  `interval must be a duration such as 30s, 5m or 1h, not "5 minutes"`,
		"interval: 30, count: 2":         "interval must be",
		"initialDelay: -1s":              "initialDelay must be a duration",
		"count: 2":                       "count 2 needs an interval",
		"count: 2, intervall: 1s":        `unknown field "intervall"`,
		"count: many":                    `count must be a whole number from 0 up, not "many"`,
		"count: 1.5":                     "must be a whole number",
		"interval: 1s":                   "would never end",
		"interval: 0s":                   "an interval of zero needs a count",
		"failureLimit: -2":               "failureLimit must be a whole number from -1 up",
		"failureLimit: -1":               "needs a consecutiveSuccessLimit",
		"inconclusiveLimit: -1":          "inconclusiveLimit must be",
		"consecutiveErrorLimit: -1":      "consecutiveErrorLimit must be",
		"consecutiveSuccessLimit: -1":    "consecutiveSuccessLimit must be",
		"count: 1, inconclusiveLimit: 2": "count 1 is less than inconclusiveLimit 2",
		"count: 2, interval: 1s, failureLimit: 1, consecutiveSuccessLimit: 2": "together (3)",
		"successCondition: 'result <'":                                        "successCondition `result <` is not a valid condition",
		"sucessCondition: result":                                             `unknown field "sucessCondition"`,
		"successCondition: '{{args.limit}}'":                                  "{{args.limit}} names no argument",
		"successCondition: '{{args.limit'":                                    "has no matching }}",
	} {
		_, err := load(t, oneMetric(fields), Options{})
		assert.ErrorContains(t, err, `checks.yaml: metric "m": `, fields)
		assert.ErrorContains(t, err, want, fields)
	}
}

func TestBadTemplatesAreRefused(t *testing.T) {
	const metrics = "metrics: [{name: m, " + anyWeb + "}]"
	other := strings.Replace(metrics, "name: m", "name: other", 1)
	var many, crowd strings.Builder
	for i := range 201 {
		many.WriteString(templateOf(fmt.Sprint("t", i), metrics))
		fmt.Fprintf(&crowd, "{name: m%d, %s},", i, anyWeb)
	}
	for _, c := range []struct{ text, want string }{
		{"", "holds no AnalysisTemplate"},
		{"{kind: Deployment}", "holds no AnalysisTemplate"},
		{"metrics: []", "has no kind"},
		{"a: [", "not valid YAML"},
		{strings.Replace(oneMetric(""), "v1alpha1", "v1", 1), "apiVersion must be argoproj.io/v1alpha1"},
		{templateOf("t", ""), "analysistemplate/t has no metrics"},
		{templateOf("t", "metric: []"), `unknown field "spec.metric"`},
		{oneMetric("count: 1, count: 1"), `duplicate field "count"`},
		{templateOf("t", "metrics: [{"+anyWeb+"}]"), "a metric has no name"},
		{templateOf("t", "metrics: [{name: m}]"), `metric "m": has no provider`},
		{templateOf("t", "metrics: [{name: m, provider: {web: {}, job: {}}}]"), `metric "m": has more than one provider: job and web`},
		{templateOf("t", "metrics: [{name: m, provider: {plugin: {a: {}, b: {}}}}]"), "must name one plugin"},
		{templateOf("t", "metrics: [{name: m, provider: {plugin: {a: {}}}}]"), "the plugin provider does not run inside the gate; with --analysis-mode=cluster"},
		{templateOf("t", "metrics: [{name: m, provider: {job: {spec: {}}}}]"), "the job provider needs a cluster"},
		{templateOf("t", metrics+", dryRun: [{metricName: x}]"), `dryRun "x" matches no metric`},
		{templateOf("t", metrics+", dryRun: [{metricName: '('}]"), "error parsing regexp"},
		{templateOf("t", metrics+", measurementRetention: [{metricName: x, limit: 1}]"), `measurementRetention "x" matches no metric`},
		{templateOf("t", metrics+", measurementRetention: [{metricName: m, limit: 10001}]"), "10000 at most"},
		{templateOf("t", metrics+", args: [{name: a, value: 1}]"), ": spec.args.value must be text, not a number: put it in quotes"},
		{"{kind: List, items: [{kind: Secret}, {kind: AnalysisTemplate}]}", "item 2: apiVersion must be"},
		{templateOf("t", metrics+", args: [{name: a}, {name: b}]"), "add --arg a=VALUE --arg b=VALUE"},
		{templateOf("t", metrics+", args: [{name: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"), "add --arg a=VALUE"},
		{templateOf("t", metrics+", args: [{name: a, valueFrom: {secretKeyRef: {name: s, key: k}}}]"), "cannot read Secret s: no cluster is configured; --arg a=VALUE"},
		{templateOf("t", metrics+", args: [{name: a, value: x}]") + templateOf("u", other+", args: [{name: a, value: z}]"), `argument "a" has another value`},
		{templateOf("t", metrics) + templateOf("u", metrics), "already has a metric of this name"},
		{templateOf("t", metrics) + templateOf("t", other), "analysistemplate/t is given twice"},
		{templateOf("t", "templates: [{templateName: u}]"), "no --analysis file holds: cannot read analysistemplate/u"},
		{templateOf("t", "templates: [{templateName: u, clusterScope: true}]") + templateOf("u", metrics), "cannot read clusteranalysistemplate/u"},
		{templateOf("t", "templates: [{templateName: u}]") + templateOf("u", "templates: [{templateName: t}]"), "in a circle"},
		{oneMetric("") + "---\n{kind: AnalysisTemplat}", `kind must be AnalysisTemplate or ClusterAnalysisTemplate, not "AnalysisTemplat"`},
		{oneMetric("") + "---\n{apiVersion: argoproj.io/v1alpha1, kind: AnalysisRun}", `not "AnalysisRun"`},
		{templateOf("t", "args: [{name: c, value: ''}], metrics: [{name: m, successCondition: '{{args.c}}', "+anyWeb+"}]"), "any result would pass"},
		{many.String(), "more than the limit of 200 templates"},
		{templateOf("t", "metrics: ["+crowd.String()+"]"), "more than the limit of 200 metrics"},
	} {
		_, err := load(t, c.text, Options{})
		assert.ErrorContains(t, err, "checks.yaml", c.want)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	text := templateOf("t", "args: [{name: limit, value: '1'}], metrics: [{name: m, "+anyWeb+"}]")
	for want, options := range map[string]Options{
		"--analysis-mode must be local or cluster": {Mode: "remote"},
		"--on-no-data must be":                     {OnNoData: "skip"},
		"must not be negative":                     {Duration: -time.Second},
		"--analysis is empty":                      {Templates: []string{""}},
		"absent.yaml: no such file":                {Templates: []string{"absent.yaml"}},
		"write analysistemplate/absent":            {Templates: []string{"absent"}},
		"give each file":                           {Templates: []string{"verdict"}},
		"cannot read analysistemplate/x":           {Templates: []string{"AnalysisTemplate/x"}},
		"needs a cluster":                          {Mode: modeCluster},
		"and number 2 is not":                      {Args: []string{"limit=1", "hunter2"}},
		"--arg limit is given twice":               {Args: []string{"limit=1", "limit=2"}},
		"the arguments are limit":                  {Args: []string{"limt=1"}},
	} {
		_, err := load(t, text, options)
		assert.ErrorContains(t, err, want)
	}
	_, err := Load(t.Context(), Options{Args: []string{"a=b"}}, Env{})
	assert.ErrorContains(t, err, "add --analysis")
}

func TestTemplatesAreMergedAndArgumentsFilledIn(t *testing.T) {
	plan, err := load(t, templateOf("all", `
		templates: [{templateName: part}, {templateName: part}], dryRun: [{metricName: "^ex"}], measurementRetention: [{metricName: m, limit: 3}],
		args: [{name: limit}, {name: namespace}, {name: revision}, {name: name, value: own}],
		metrics: [{name: extra, provider: {web: {url: "http://service.invalid/{{args.namespace}}/{{ args.name }}/{{args.revision}}"}}}]`)+
		"---\n{kind: Secret, metadata: {name: s}}\n"+
		"---\n{kind: List, items: ["+templateOf("part", `
		args: [{name: limit, value: "2"}, {name: word, value: unused}],
		metrics: [{name: m, count: "{{args.limit}}", interval: 1s, successCondition: "result == {{args.word}}", `+anyWeb+`}]`)[4:]+"]}",
		Options{Args: []string{`word="a=b"`}})
	require.NoError(t, err)
	metrics, err := plan.resolve(verdict.Subject{Revision: "7"})
	require.NoError(t, err)
	specs := plan.spec(metrics).Metrics
	require.Len(t, specs, 2)
	assert.Equal(t, "GET http://service.invalid/shop/own/7", specs[0].Query)
	assert.Equal(t, []any{true, 10, 1}, []any{specs[0].DryRun, specs[0].Retention, specs[0].Limits.Count})
	assert.Equal(t, []any{false, 3, 2}, []any{specs[1].DryRun, specs[1].Retention, specs[1].Limits.Count})
	assert.Equal(t, `result == "a=b"`, specs[1].SuccessCondition)
	assert.Contains(t, strings.Join(plan.warnings, "\n"), "skipped Secret s")
	assert.Contains(t, strings.Join(plan.overriddenDefaults(verdict.Subject{Revision: "7"}), "\n"), `argument "name" keeps the template's value "own"`)
}

func TestDryRunReachesOnlyItsOwnAnalysis(t *testing.T) {
	const dryAll = "dryRun: [{metricName: '.*'}], "
	const shared = "templates: [{templateName: shared}], "
	named := func(name, fields string) string {
		return templateOf(name, fields+"metrics: [{name: "+name+", "+anyWeb+"}]")
	}
	fetch := func(template.Ref) (json.RawMessage, error) { return yaml.YAMLToJSON([]byte(named("shared", ""))) }
	for name, c := range map[string]struct{ files, wantDry []string }{
		"another file":                    {[]string{named("a", dryAll), named("b", "")}, []string{"a"}},
		"the same file":                   {[]string{named("a", dryAll) + named("b", "")}, []string{"a", "b"}},
		"a template that it refers to":    {[]string{named("a", dryAll+shared), named("b", "")}, []string{"a", "shared"}},
		"one that another refers to too":  {[]string{named("a", dryAll+shared), named("b", shared)}, []string{"a"}},
		"one that both make a dry run":    {[]string{named("a", dryAll+shared), named("b", dryAll+shared)}, []string{"a", "b", "shared"}},
		"one with its own --analysis":     {[]string{named("a", dryAll+shared), named("shared", "")}, []string{"a"}},
		"the file that refers to its own": {[]string{named("a", shared), named("shared", dryAll)}, []string{"shared"}},
	} {
		set, err := template.Gather(writeFiles(t, c.files...), yamldoc.ReadFile, fetch)
		require.NoError(t, err, name)
		metrics, err := set.Resolve(nil)
		require.NoError(t, err, name)
		var dry []string
		for _, metric := range metrics {
			if metric.DryRun {
				dry = append(dry, metric.Name)
			}
		}
		assert.Equal(t, c.wantDry, dry, name)
	}
	files := writeFiles(t, named("a", "dryRun: [{metricName: b}], "), named("b", ""))
	_, err := Load(t.Context(), Options{Templates: files}, withoutCluster())
	assert.ErrorContains(t, err, `1.yaml: dryRun "b" matches no metric of its own --analysis`)
}

func TestTheNamespaceArgument(t *testing.T) {
	shopAPI := verdict.Subject{Namespace: "shop", Name: "api"}
	stagingWeb := verdict.Subject{Namespace: "staging", Name: "web"}
	for name, c := range map[string]struct {
		declared string
		args     []string
		targets  []verdict.Subject
		want     string
		err      string
	}{
		"defaults to the target's":              {targets: []verdict.Subject{shopWeb}, want: "shop"},
		"or the one that all share":             {targets: []verdict.Subject{shopWeb, shopAPI}, want: "shop"},
		"but not to one of several":             {targets: []verdict.Subject{shopWeb, stagingWeb}, err: "share one namespace"},
		"the template's, if it is the target's": {declared: "value: shop", targets: []verdict.Subject{shopWeb}, want: "shop"},
		"or one target's":                       {declared: "value: staging", targets: []verdict.Subject{shopWeb, stagingWeb}, want: "staging"},
		"or if there is no target":              {declared: "value: staging", want: "staging"},
		"another is refused": {
			declared: "value: staging", targets: []verdict.Subject{shopWeb, shopAPI},
			err: `argument "namespace" is "staging" in the template, so metric "m" would not measure the targets`,
		},
		"unless --arg names it": {
			declared: "value: staging", args: []string{"namespace=staging"}, targets: []verdict.Subject{shopWeb}, want: "staging",
		},
		"an empty --arg is refused": {args: []string{"namespace="}, targets: []verdict.Subject{shopWeb}, err: "is empty"},
	} {
		files := writeFiles(t, templateOf("t", "args: [{name: namespace, "+c.declared+"}], "+
			"metrics: [{name: m, provider: {web: {url: 'http://service.invalid/{{args.namespace}}'}}}]"))
		plan, err := Load(t.Context(), Options{Templates: files, Args: c.args}, withoutCluster(c.targets...))
		if c.err != "" {
			assert.ErrorContains(t, err, c.err, name)
			continue
		}
		require.NoError(t, err, name)
		metrics, err := plan.resolve(verdict.Subject{})
		require.NoError(t, err, name)
		assert.Equal(t, "http://service.invalid/"+c.want, metrics[0].Spec.Provider.Web.URL, name)
	}
	_, err := load(t, templateOf("t", "args: [{name: namespace, value: staging}], metrics: [{name: m, "+anyWeb+"}]"), Options{})
	assert.NoError(t, err, "no metric uses it")
}

func TestCheckOfflineFindsWhatNeedsNoCluster(t *testing.T) {
	const secretURL = "args: [{name: url, valueFrom: {secretKeyRef: {name: s, key: k}}}], "
	const job = "{name: j, provider: {job: {spec: {}}}}"
	for spec, want := range map[string]string{
		"metrics: [" + job + "]":                                                   "",
		"metrics: [{name: m, provider: {datadog: {query: q}}}]":                    "",
		"templates: [{templateName: elsewhere}]":                                   "",
		secretURL + "metrics: [{name: m, provider: {web: {url: '{{args.url}}'}}}]": "",
		"args: [{name: name}, {name: namespace, value: staging}], metrics: [{name: '{{args.namespace}}', " + anyWeb + "}]": "",
		"metrics: [" + job + ", {name: m, provider: {web: {}}}]":                                                           "web.url is missing",
		"metrics: [{name: m, provider: {datadog: {}}}]":                                                                    "either query or queries",
		"args: [{name: a}], metrics: [" + job + "]":                                                                        "add --arg a=VALUE",
		"templates: [{templateName: elsewhere}], metric: []":                                                               "unknown field",
	} {
		err := CheckOffline(t.Context(), Options{Templates: writeFiles(t, templateOf("t", spec))}, yamldoc.ReadFile, nil)
		if want == "" {
			assert.NoError(t, err, spec)
		} else {
			assert.ErrorContains(t, err, want, spec)
		}
	}
}

func TestSettingsWithNoEffectGetAWarning(t *testing.T) {
	plan, err := load(t, oneMetric("count: 2, interval: 1s, failureLimit: 2"), Options{Duration: time.Minute})
	require.NoError(t, err)
	require.Len(t, plan.warnings, 2)
	assert.Contains(t, plan.warnings[0], "one good measurement passes it")
	assert.Contains(t, plan.warnings[1], "--analysis-duration has no effect")
}

func TestARefusalQuotesNoSecret(t *testing.T) {
	const value = `hunter"2/%zz`
	for _, metric := range []string{
		"count: '{{args.s}}', " + anyWeb,
		"interval: '{{args.s}}', " + anyWeb,
		"successCondition: 'result == {{args.s}}', " + anyWeb,
		"successCondition: 'result == {{args.word}}', " + anyWeb,
		"provider: {web: {url: 'http://ann:{{args.s}}@service.invalid'}}",
		"provider: {web: {url: 'http://service.invalid', method: '{{args.s}}'}}",
	} {
		const from = "valueFrom: {secretKeyRef: {name: s, key: k}}"
		_, err := load(t, templateOf("t", "args: [{name: s, "+from+"}, {name: word, "+from+"}], metrics: [{name: m, "+metric+"}]"),
			Options{Args: []string{"s=" + value, "word=hunter-two"}})
		require.Error(t, err, metric)
		assert.NotContains(t, err.Error(), "hunter", metric)
	}
}

func TestAURLWrittenAsABlockHasItsCredentialsMasked(t *testing.T) {
	plan, err := load(t, templateOf("t", `metrics: [{name: m, provider: {web: {url: "http://service.invalid/health?token=hunter2\n"}}}]`), Options{})
	require.NoError(t, err)
	assert.Equal(t, "***** is wrong", plan.redactor.Text("hunter2 is wrong"))
}

func FuzzLoad(f *testing.F) {
	// Loading a template with sigv4 looks for credentials.
	tokens := httptest.NewServer(http.NotFoundHandler())
	f.Cleanup(tokens.Close)
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ENDPOINT_URL": tokens.URL, "AWS_ENDPOINT_URL_STS": tokens.URL, "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		f.Setenv(name, value)
	}
	f.Add("count: '{{args.a}}', interval: 1s", "2")
	f.Add("successCondition: 'result == \"{{ args.a }}\"'", "\x00")
	f.Add("failureLimit: {}, initialDelay: '{{'", "}}")
	f.Fuzz(func(t *testing.T, fields, value string) {
		text := templateOf("t", "args: [{name: a}], metrics: [{name: m, "+anyWeb+", "+fields+"}]")
		if _, err := load(t, text, Options{Args: []string{"a=" + value}}); err != nil && !strings.Contains(err.Error(), "*****") {
			assert.ErrorContains(t, err, "checks.yaml")
		}
	})
}
