package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const settingsSchemaPath = "../../docs/settings.schema.json"

// inFolderWith changes to a new folder that holds the files.
func inFolderWith(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

const orgSettings = `
progress-deadline: 20m
fault-grace: 60
pause-timeout: 2h
log-lines: 5
rules: [kinds.yaml]
plan: fleet.yaml
analysis: [errors.yaml, clusteranalysistemplate/latency]
arg: {address: "http://prometheus:9090", limit: "0.05", api-token: hunter2hunter2}
`

func TestTheOrderOfPrecedence(t *testing.T) {
	inFolderWith(t, map[string]string{"org/gate.yaml": orgSettings, "team.yaml": "log-lines: 7\nrules: []\narg: [limit=0.01]"})
	const files = "--config org/gate.yaml --config team.yaml"

	options := waitOptions(t, process(files))
	assert.Equal(t, 7, options.LogLines)
	assert.Empty(t, options.RuleFiles)
	assert.Equal(t, []string{filepath.Join("org", "errors.yaml"), "clusteranalysistemplate/latency"}, options.Analysis.Templates)
	assert.Equal(t, []string{"address=http://prometheus:9090", "api-token=hunter2hunter2", "limit=0.05", "limit=0.01"}, options.Analysis.DefaultArgs)
	want := gate.DefaultOptions().Policy
	want.DefaultProgressDeadline = 20 * time.Minute
	want.DeadlineSource = "org/gate.yaml"
	want.FaultGrace = time.Minute
	want.PauseTimeout = 2 * time.Hour
	assert.Equal(t, want, options.Policy)

	options = waitOptions(t, process(files+" --fault-grace 5 --arg limit=1", "PROGRESS_DEADLINE=1m", "FAULT_GRACE=9", "ARG=team=shop"))
	want.DefaultProgressDeadline = 0
	want.ProgressDeadline = time.Minute
	want.DeadlineSource = "ROLLOUT_GATE_PROGRESS_DEADLINE"
	want.FaultGrace = 5 * time.Second
	want.Enforced = []string{"fault-grace"}
	assert.Equal(t, want, options.Policy)
	assert.Equal(t, []string{"limit=1"}, options.Analysis.Args)
	assert.Subset(t, options.Analysis.DefaultArgs, []string{"address=http://prometheus:9090", "team=shop"})
}

func TestSharedAnalysisSettingsSuitEveryTeam(t *testing.T) {
	const template = `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: up},
  spec: {args: [{name: url}], metrics: [{name: up, provider: {web: {url: "{{args.url}}"}}}]}}`
	inFolderWith(t, map[string]string{
		"up.yaml":  template,
		"org.yaml": "prometheus: http://prometheus.monitoring:9090\nwarm-up: 2m\nanalysis-duration: 5m\narg: {url: 'http://web.shop', unused: x}",
	})
	for _, flags := range []string{"", "--compare=false", "--compare", "--analysis up.yaml"} {
		options := waitOptions(t, process("deploy/web --config org.yaml "+flags))
		assert.NoError(t, gate.Check(t.Context(), options), flags)
	}
	options := waitOptions(t, process("deploy/web --config org.yaml --analysis up.yaml --arg unused=x"))
	assert.ErrorContains(t, gate.Check(t.Context(), options), "--arg unused is not an argument")
}

var badSettings = map[string]string{
	"progres-deadline: 5m": `org.yaml: "progres-deadline" is not a setting; did you mean progress-deadline?`,
	"progressDeadline: 5m": "did you mean progress-deadline?",
	"--timeout: 5m":        "did you mean timeout?",
	"config: other.yaml":   "org.yaml: config cannot be set in a file",
	"dry-run: true":        "org.yaml: dry-run cannot be set in a file",
	"timeout: soon":        "org.yaml: timeout must be a duration",
	"timeout: [5m]":        "org.yaml: timeout must be a duration",
	"timeout:":             "org.yaml: timeout has no value",
	"fail-fast: maybe":     "org.yaml: fail-fast must be true or false",
	"log-lines: 1.5":       "org.yaml: log-lines must be a whole number",
	"on-pause: sleep":      "org.yaml: on-pause must be wait",
	"revision: 1.10":       "org.yaml: revision must be one piece of text; put it in quotes",
	"arg: {version: 1.10}": `org.yaml: arg "version" must be text; put it in quotes`,
	"notify: [[s3cr3t]]":   "org.yaml: notify must be a list of texts, and item 1 is not",
	"- timeout: 5m":        "org.yaml, document 1: the document must be a mapping",
}

func TestABadSettingsFileIsInvalid(t *testing.T) {
	beyondTheSchema := map[string]string{
		"":                              "org.yaml is empty",
		"\n":                            "org.yaml is empty",
		"\ufeff":                        "org.yaml is empty",
		"null\n":                        "org.yaml is empty",
		"namespace: |\n  a\n  b":        "org.yaml: namespace takes one value, but holds several lines",
		"arg:\n- |\n  a=1\n  b=2":       "org.yaml: arg takes one value in each item, but item 1 holds several lines",
		"timeout: 1m\ntimeout: 2m":      `org.yaml, document 1: duplicate field "timeout"`,
		"timeout: 1m\n---\ntimeout: 2m": "org.yaml holds 2 documents",
		"notify: example.com/s3cr3t":    "org.yaml: notify must be a URL",
	}
	for _, table := range []map[string]string{badSettings, beyondTheSchema} {
		for text, want := range table {
			inFolderWith(t, map[string]string{"org.yaml": text, "team.yaml": "result-file: r.json"})
			code, _ := runProcess(t.Context(), process("wait deploy/web --timeout 1m --config org.yaml --config team.yaml"))
			require.Equal(t, 2, code, text)
			assert.Contains(t, readResult(t, "r.json").Message, want)
			assert.NotContains(t, readResult(t, "r.json").Message, "s3cr3t")
		}
	}
}

func TestASettingsFileAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		"\ufefftimeout: 5m\r\n", "---\n# ours\ntimeout: '5m'\n---\n", `{"$schema": "settings.schema.json", "timeout": 300}`,
	} {
		inFolderWith(t, map[string]string{"org.yaml": text, "empty.yaml": "# nothing yet\n"})
		assert.Equal(t, 5*time.Minute, waitOptions(t, process("", "CONFIG=org.yaml\nempty.yaml")).Timeout, text)
	}
}

func TestASettingsFileIsNeverOverwritten(t *testing.T) {
	inFolderWith(t, map[string]string{"org.yaml": "result-file: org.yaml"})
	code, _ := runProcess(t.Context(), process("wait deploy/web --config org.yaml"))
	assert.Equal(t, 2, code)
	kept, err := os.ReadFile("org.yaml")
	require.NoError(t, err)
	assert.Equal(t, "result-file: org.yaml", string(kept))
}

func TestConfigPrintsEachValueWithItsSource(t *testing.T) {
	inFolderWith(t, map[string]string{"org.yaml": orgSettings + "notify: slack+https://example.com/hunter2\nprometheus: http://me:hunter2pass@example.com"})
	code, printed := runProcess(t.Context(), process("config --config org.yaml --arg limit=1", "LOG_LINES=9", "TOKEN=hunter2"))
	require.Zero(t, code)
	for _, row := range []string{
		"progress-deadline org.yaml 20m", "log-lines ROLLOUT_GATE_LOG_LINES 9", "arg --arg limit=1",
		"arg org.yaml address=http://prometheus:9090", "queue-timeout default 1h", "notify org.yaml *****",
	} {
		assert.Contains(t, strings.Join(strings.Fields(printed), " "), row)
	}
	assert.NotRegexp(t, "hunter2|limit=0.05", printed)
}

func TestTheSchemaIsCurrentAndAgreesWithTheReader(t *testing.T) {
	var generated bytes.Buffer
	require.NoError(t, writeSettingsSchema(&generated))
	if *update {
		require.NoError(t, os.WriteFile(settingsSchemaPath, generated.Bytes(), 0o600))
	}
	committed, err := os.ReadFile(settingsSchemaPath)
	require.NoError(t, err)
	require.Equal(t, generated.String(), string(committed), "run go test ./internal/cli -run Schema -update")

	schema, err := jsonschema.NewCompiler().Compile(settingsSchemaPath)
	require.NoError(t, err)
	validate := func(text string) error {
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value))
		return schema.Validate(value)
	}
	assert.NoError(t, validate(orgSettings))
	for text := range badSettings {
		assert.Error(t, validate(text), text)
	}
}

func TestAnUndeliveredVerdictIsAWarningInEveryOutput(t *testing.T) {
	posted := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/good" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		body, _ := io.ReadAll(request.Body)
		posted <- body
	}))
	defer server.Close()
	revoked := server.URL + "/services/s3cr3t-and-revoked"
	path := filepath.Join(t.TempDir(), "r.json")
	in := newInvocation(command{judge: passWith("its log quoted " + revoked)}, process("", "RESULT_FILE="+path, "NOTIFY="+server.URL+"/good\nslack+"+revoked))
	var printed bytes.Buffer
	in.Stdout = &printed

	require.Zero(t, in.runToVerdict(t.Context(), in.read()))

	const warning = "--notify: the verdict was not delivered to webhook 2 of 2: it answered 404 Not Found"
	written := readResult(t, path)
	assert.Equal(t, []string{warning}, written.Warnings)
	assert.Contains(t, printed.String(), warning)
	var delivered result.Result
	require.NoError(t, json.Unmarshal(<-posted, &delivered))
	assert.Equal(t, written.Verdict, delivered.Verdict)
	assert.NotContains(t, written.Message+printed.String(), "s3cr3t")
}

func passWith(message string) func(*pflag.FlagSet) judgeFunc {
	return func(*pflag.FlagSet) judgeFunc {
		return func(context.Context, *invocation) result.Result {
			return conclude(result.Succeeded, result.ReasonComplete, message, time.Now())
		}
	}
}

func TestVerboseTakesKubectlsSpellings(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, `{"kind": "Status"}`)
	}))
	defer server.Close()
	inFolderWith(t, map[string]string{"empty": ""})
	for flag, logs := range map[string]bool{"-v": true, "-v 6": true, "-v6": true, "--v=6": true, "--verbose": true, "-v=0": false, "": false} {
		p := process(flag+" status deploy/web -n shop --kubeconfig empty --server "+server.URL, "TOKEN=hunter2hunter2")
		var stdout, stderr bytes.Buffer
		p.Stdout = &stdout
		p.Stderr = &stderr
		require.Equal(t, 9, Run(t.Context(), p), "%s: %s", flag, &stdout)
		assert.Equal(t, logs, strings.Contains(stderr.String(), "path=/apis/apps/v1/namespaces/shop/deployments/web"), flag)
		assert.NotContains(t, stderr.String(), "hunter2")
		assert.Contains(t, stdout.String(), "not found in namespace shop (server "+server.URL+")")
	}
}

func TestAStepFindsItsPlanInAnySource(t *testing.T) {
	inFolderWith(t, map[string]string{"org.yaml": "plan: fleet.yaml", "team.yaml": `plan: ""`})
	for variable, want := range map[string]string{
		"CONFIG=org.yaml":              "fleet",
		"EXTRA_ARGS=--config org.yaml": "fleet",
		"EXTRA_ARGS=--plan fleet.yaml": "fleet",
		"CONFIG=org.yaml\nteam.yaml":   "run",
	} {
		in, err := readInput(process("step", "DEPLOY_COMMAND=helm", variable))
		require.NoError(t, err)
		assert.Equal(t, want, in.name, variable)
	}
}

func TestAnArgumentThatNearlyNamesADeclaredOneIsRefused(t *testing.T) {
	const template = `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: up}, spec: {
  args: [{name: max, value: "9"}, {name: max-error-rate, value: "1"}, {name: p95-limit, value: "1"}, {name: zone-a, value: x}],
  metrics: [{name: up, provider: {web: {url: "http://web.shop"}}}]}}`
	for name, meant := range map[string]string{
		"maxx": "max", "MAX": "max", "maxErrorRate": "max-error-rate", "max-erorr-rate": "max-error-rate", "p95_limt": "p95-limit",
		"min": "", "min-error-rate": "", "p99-limit": "", "zone-b": "", "address": "",
	} {
		inFolderWith(t, map[string]string{"up.yaml": template, "org.yaml": `arg: {max: "5"}`, "team.yaml": "arg: " + name + "=0"})
		err := gate.Check(t.Context(), waitOptions(t, process("deploy/web --analysis up.yaml --config org.yaml --config team.yaml")))
		if meant == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, "did you mean "+meant+"?", name)
		}
	}
}

func TestValuesAreReadAsTheyWereWritten(t *testing.T) {
	inFolderWith(t, map[string]string{"org.yaml": `
timeout: 0600
arg: |
  max=0
  min=1
expect-image: |
  web:1
  api:2
analysis: |
  a.yaml
  ~/b.yaml
`})
	home, err := os.UserHomeDir()
	require.NoError(t, err)
	options := waitOptions(t, process("--config org.yaml --rules=~/r.yaml", "FILENAME=~/app.yaml"))
	assert.Equal(t, 10*time.Minute, options.Timeout)
	assert.Equal(t, []string{"max=0", "min=1"}, options.Analysis.DefaultArgs)
	assert.Equal(t, []string{"web:1", "api:2"}, options.Policy.ExpectImages)
	assert.Equal(t, []string{"a.yaml", filepath.Join(home, "b.yaml")}, options.Analysis.Templates)
	assert.Equal(t, []string{filepath.Join(home, "r.yaml")}, options.RuleFiles)
	assert.Equal(t, []string{filepath.Join(home, "app.yaml")}, options.Targets.Filenames)
}

func TestAFileYieldsToWhatTheRunWasAskedToDo(t *testing.T) {
	const connection = "{server: 'https://a.invalid', token: abcd, as: ci}"
	const outputs = "{result-file: r.json, junit-file: gate.xml, record: run.jsonl, context: eu}"
	for _, c := range []struct{ file, args, kept string }{
		{connection, "wait", "as server token"},
		{connection, "wait --context eu", "as"},
		{connection, "wait --config later.yaml", "as context"},
		{connection, "wait --kubeconfig k", "as"},
		{connection, "wait --user ann", "as server"},
		{connection, "fleet", "as"},
		{"{all-namespaces: true, selector: a=b}", "wait deploy -n shop", "selector"},
		{"{all-namespaces: true, selector: a=b}", "wait deploy/web", ""},
		{"selector: a=b", "wait -f app.yaml", ""},
		{"revision: '3'", "wait --after-revision=", ""},
		{"logs: true", "wait --log-lines 0", ""},
		{"{compare: true, on-failure: rollback, on-pause: fail}", "wait --watch=false", "on-pause"},
		{outputs, "wait", "context junit-file record result-file"},
		{outputs, "rollback r.json", "context"},
		{outputs, "fleet", "junit-file result-file"},
		{outputs, "fleet --dry-run", ""},
	} {
		inFolderWith(t, map[string]string{"org.yaml": c.file, "later.yaml": "context: eu"})
		in, err := readInput(process("--config org.yaml " + c.args))
		require.NoError(t, err)
		var kept []string
		for _, s := range in.settings {
			if s.file != "" {
				kept = append(kept, s.flag.Name)
			}
		}
		assert.Equal(t, c.kept, strings.Join(kept, " "), "%s with %s", c.args, c.file)
	}
}

func TestARollbackKeepsTheReportsOfTheFailedRun(t *testing.T) {
	files := map[string]string{"org.yaml": "{result-file: r.json, junit-file: gate.xml}", "r.json": "{}", "gate.xml": "failed"}
	for _, args := range []string{"r.json", "r.json --dry-run", "--nope"} {
		inFolderWith(t, files)
		_, printed := runProcess(t.Context(), process("rollback --config org.yaml "+args))
		assert.NotContains(t, printed, "also an input")
		requireIntact(t, files)
	}
}

func TestAnalyzeRunsATemplateThoughAFileAsksForAComparison(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }))
	defer server.Close()
	inFolderWith(t, map[string]string{
		"org.yaml": "{compare: true, prometheus: '" + server.URL + "'}",
		"up.yaml": `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: up},
  spec: {metrics: [{name: up, provider: {web: {url: "` + server.URL + `"}}}]}}`,
	})
	code, printed := runProcess(t.Context(), process("analyze --config org.yaml --analysis up.yaml"))
	assert.Zero(t, code, printed)
}

// printedBy returns the exit code, and all that the process printed on either stream.
func printedBy(t *testing.T, p Process) (int, string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	p.Stdout = &stdout
	p.Stderr = &stderr
	return Run(t.Context(), p), stdout.String() + stderr.String()
}

func TestConfigRefusesTheValuesThatWaitDoes(t *testing.T) {
	for _, text := range []string{
		"min-available: 0.5", "log-lines: 5000", "poll-interval: 1ms", "expect-image: 'web:'",
		"max-latency-increase: '25'\ncompare: true\nprometheus: http://prometheus.invalid",
	} {
		inFolderWith(t, map[string]string{"org.yaml": text, "empty": ""})
		key, _, _ := strings.Cut(text, ":")
		code, printed := printedBy(t, process("config --config org.yaml"))
		assert.Equal(t, 2, code, text)
		assert.Contains(t, printed, "org.yaml: "+key+" must be")
	}
	inFolderWith(t, map[string]string{"org.yaml": "min-available: 0.5"})
	_, printed := printedBy(t, process("wait deploy/web --config org.yaml"))
	assert.Contains(t, printed, "org.yaml: min-available must be")
}

func TestBadInputIsNotEchoedWithItsCredential(t *testing.T) {
	for _, command := range []string{"config", "check deploy/web", "wait deploy/web", "fleet next", "help"} {
		for _, args := range []string{
			"--timeout postgres://app:s3cr3t@db",
			"--timeout postgres://app:s3cr3t-that-is-long-enough-to-be-cut@db",
			"--timeout https://hooks.invalid/s3cr3t",
			"--notify https://hooks.invalid/a https://hooks.invalid/s3cr3t",
			"--notify https://hooks.invalid/a,https://hooks.invalid/s3cr3t",
			"password=s3cr3t --nope",
		} {
			code, printed := printedBy(t, process(command+" "+args))
			assert.Equal(t, 2, code, command, args)
			assert.NotContains(t, printed, "s3cr3t", command)
		}
	}
}
