package wrappers

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const prefix = "ROLLOUT_GATE_"

// sharedInputs maps the inputs of every wrapper to their variables. A released name can never be withdrawn.
var sharedInputs = map[string]string{
	"targets": "TARGETS", "selector": "SELECTOR", "filename": "FILENAME", "namespace": "NAMESPACE", "context": "CONTEXT",
	"progress-deadline": "PROGRESS_DEADLINE", "timeout": "TIMEOUT", "on-pause": "ON_PAUSE", "expect-image": "EXPECT_IMAGE",
	"rules": "RULES", "analysis": "ANALYSIS", "analysis-args": "ARG", "plan": "PLAN", "deploy-command": "DEPLOY_COMMAND",
	"compare": "COMPARE", "prometheus": "PROMETHEUS", "on-failure": "ON_FAILURE", "revision": "REVISION",
	"command": "COMMAND", "extra-args": "EXTRA_ARGS", "config": "CONFIG",
}

// flagless holds the variables that stand for no flag, each with the other settings under which the binary
// must refuse the value "--nonsense" by name. That shows that it reads them.
var flagless = map[string][]string{
	"TARGETS":             nil,
	"COMMAND":             nil,
	"EXTRA_ARGS":          nil,
	"DEFAULT_TIMEOUT":     nil,
	"EARLIER_TRIES":       nil,
	"UNREACHABLE_RETRIES": nil,
	"DEPLOY_COMMAND":      {prefix + "PLAN=testdata/fleet.yaml"},
}

// stepFiles are the variables that name a file and stand for no flag.
var stepFiles = []string{"TERMINATION_LOG", "RESULT_PARAMETER"}

func eachWrapper(t *testing.T, check func(*testing.T, wrapper)) {
	for _, w := range allWrappers(t) {
		t.Run(w.name, func(t *testing.T) { check(t, w) })
	}
}

func (w wrapper) shared(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(w.own, name) })
}

func TestWrappersPassTheSameInputsAsVariables(t *testing.T) {
	eachWrapper(t, func(t *testing.T, w wrapper) {
		assert.ElementsMatch(t, slices.Collect(maps.Keys(sharedInputs)), w.shared(slices.Collect(maps.Keys(w.inputs))))
		for input, variable := range sharedInputs {
			assert.Equal(t, strings.NewReplacer("INPUT", input, "VARIABLE", prefix+variable).Replace(w.reference), w.env[prefix+variable])
			assert.Empty(t, w.inputs[input], "the default of %s is the binary's to choose", input)
		}
		require.NotEmpty(t, w.argv)
		assert.NotRegexp(t, `\{\{|\$\(`, strings.Join(w.argv, " "), "no input may become part of a command")
	})
}

func TestBinaryHasAFlagForEachVariable(t *testing.T) {
	help := run(t, testbed.Binary(t), "wait", "--help") + run(t, testbed.Binary(t), "fleet", "--help")
	eachWrapper(t, func(t *testing.T, w wrapper) {
		for name := range w.env {
			variable, ours := strings.CutPrefix(name, prefix)
			if _, exempt := flagless[variable]; ours && !exempt && !slices.Contains(stepFiles, variable) {
				assert.Regexp(t, `(?m)^ +(-\w, )?--`+strings.ReplaceAll(strings.ToLower(variable), "_", "-")+` `, help)
			}
		}
	})
}

func TestBinaryReadsTheVariablesThatHaveNoFlag(t *testing.T) {
	kubeconfig := testbed.Shared(t).Kubeconfig
	for variable, settings := range flagless {
		t.Run(variable, func(t *testing.T) {
			env := slices.Concat([]string{prefix + "TARGETS=deploy/web"}, settings, []string{prefix + variable + "=--nonsense"})
			ended := testbed.Command{Args: []string{"step"}, Env: env, Kubeconfig: kubeconfig}.Run(t).Require(result.Invalid)
			assert.Contains(t, ended.Result.Message, "--nonsense")
		})
	}
}

func TestBinaryWritesTheFilesThatHaveNoFlag(t *testing.T) {
	for _, variable := range stepFiles {
		path := filepath.Join(t.TempDir(), "file")
		testbed.Command{Args: []string{"step"}, Env: []string{prefix + variable + "=" + path}}.Run(t).Require(result.Invalid)
		assert.Contains(t, read(t, path), "Invalid", variable)
	}
}

// resultsOfBadInput runs the binary with no target, and returns the names of the files that it leaves in folder.
func resultsOfBadInput(t *testing.T, folder, setting string) (names []string) {
	t.Helper()
	testbed.Command{Args: []string{"step"}, Env: []string{prefix + "RESULTS_DIR=" + setting}}.Run(t).Require(result.Invalid)
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, file := range files {
		require.False(t, file.IsDir(), file.Name())
		names = append(names, file.Name())
	}
	return names
}

func TestWrappersDeclareTheOutputsThatTheBinaryWrites(t *testing.T) {
	folder := t.TempDir()
	written := resultsOfBadInput(t, folder, folder)
	require.Subset(t, written, []string{"outcome", "reason", "message", "revision", "rollback-revision", "rollback", "exit-code", "duration-seconds"})
	eachWrapper(t, func(t *testing.T, w wrapper) { assert.ElementsMatch(t, written, w.shared(w.outputs)) })

	for name, output := range load[actionFile](t, "action.yml").Outputs {
		assert.Equal(t, "${{ steps.gate.outputs."+name+" }}", output.Value)
	}
	for _, template := range argoTemplates(t) {
		env := podWrapper(nil, nil, template.Container).env
		for _, output := range template.Outputs.Parameters {
			want := env[prefix+"RESULTS_DIR"] + "/" + output.Name
			switch output.Name {
			case "summary":
				want = env[prefix+"SUMMARY_FILE"]
			case "result":
				want = env[prefix+"RESULT_PARAMETER"]
			}
			assert.Equal(t, want, output.ValueFrom.Path)
		}
	}
}

func TestStepActionReachesTheFolderOfItsResults(t *testing.T) {
	folder := t.TempDir()
	setting := tektonWrapper(t, stepActionPath).env[prefix+"RESULTS_DIR"]
	setting = strings.ReplaceAll(setting, "$(step.results.outcome.path)", filepath.Join(folder, "outcome"))
	assert.Contains(t, resultsOfBadInput(t, folder, setting), "outcome")
}

func TestExtraArgsCannotMoveTheResults(t *testing.T) {
	folder, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "elsewhere")
	env := []string{prefix + "TARGETS=deploy/web", prefix + "RESULTS_DIR=" + folder, prefix + "EXTRA_ARGS=--results-dir " + elsewhere}

	testbed.Command{Args: []string{"step"}, Env: env}.Run(t).Require(result.Invalid)

	assert.Contains(t, read(t, folder+"/message"), "--results-dir")
	assert.NoDirExists(t, elsewhere)
}

func TestArgoRetriesOnlyALostPodAndTellsTheGate(t *testing.T) {
	for _, template := range argoTemplates(t) {
		// Any other policy would retry a verdict, and any further field would replace the gate's message.
		assert.Equal(t, map[string]string{"limit": "3", "retryPolicy": "OnError"}, template.RetryStrategy)
		assert.Equal(t, "{{retries}}", podWrapper(nil, nil, template.Container).env[prefix+"EARLIER_TRIES"])
	}
}

func TestTektonTimeoutLeavesRoomForARollback(t *testing.T) {
	// A rollback has ten minutes to make progress, and Helm five more.
	const rollback = 15 * time.Minute
	for _, path := range []string{taskPath, stepActionPath} {
		timeout, err := time.ParseDuration(tektonWrapper(t, path).env[prefix+"DEFAULT_TIMEOUT"])
		require.NoError(t, err, path)
		assert.Less(t, timeout+rollback, time.Hour, path)
		assert.Contains(t, read(t, inRepository(t, "docs/tekton.md")), fmt.Sprintf("defaults to %.0fm", timeout.Minutes()))
	}
}

// A name that is nearly a known one would make every run Invalid, and an unknown one would warn on every run.
func TestBinaryAcceptsEveryVariableOfEachWrapper(t *testing.T) {
	ns := testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "shop/web:v1"))
	eachWrapper(t, func(t *testing.T, w wrapper) {
		var env []string
		for name := range w.env {
			env = append(env, name+"=")
		}
		// The testbed sets the files that it reads.
		own := []string{prefix + "RESULT_FILE=", prefix + "SUMMARY_FILE="}
		env = slices.DeleteFunc(env, func(variable string) bool {
			return !strings.HasPrefix(variable, prefix) || slices.Contains(own, variable)
		})
		env = append(env, prefix+"TARGETS=deploy/web")
		ended := testbed.Command{Args: []string{"step"}, Env: env, Kubeconfig: ns.Kubeconfig}.Run(t).Require(result.Succeeded)
		assert.NotContains(t, ended.Warnings(), prefix)
	})
}

func TestEveryWrapperCanWriteTheHTMLPage(t *testing.T) {
	eachWrapper(t, func(t *testing.T, w wrapper) {
		if slices.Contains(w.own, "html-file") {
			assert.Equal(t, strings.NewReplacer("INPUT", "html-file", "VARIABLE", prefix+"HTML_FILE").Replace(w.reference), w.env[prefix+"HTML_FILE"])
		} else {
			assert.Regexp(t, `reports-dir.*/report\.html$`, w.env[prefix+"HTML_FILE"])
		}
	})
	template := argoTemplates(t)[1]
	assert.Contains(t, template.Outputs.Artifacts, parameter{Name: "html", Path: podWrapper(nil, nil, template.Container).env[prefix+"HTML_FILE"]})
}

func TestPodsTakeTheWebhooksFromASecret(t *testing.T) {
	containers := []corev1.Container{load[tektonFile](t, taskPath).Spec.Steps[0], load[tektonFile](t, stepActionPath).Spec.Container}
	for _, template := range argoTemplates(t) {
		containers = append(containers, template.Container)
	}
	for _, container := range containers {
		i := slices.IndexFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == prefix+"NOTIFY" })
		require.GreaterOrEqual(t, i, 0)
		reference := container.Env[i].ValueFrom.SecretKeyRef
		assert.Contains(t, reference.Name, "notify-secret")
		assert.Equal(t, "url", reference.Key)
		assert.Equal(t, new(true), reference.Optional)
	}
	for _, path := range []string{"action.yml", "github-action/action.yml"} {
		assert.Contains(t, actionWrapper(t, path).env[prefix+"NOTIFY"], "inputs.notify")
	}
}

func TestPodsRequestMemoryForTheLargestDocumentedRun(t *testing.T) {
	const peakAtAThousandTargets = 120 << 20
	type task struct {
		Steps []struct{ ComputeResources corev1.ResourceRequirements }
	}
	sample := load[struct{ Spec struct{ TaskSpec task } }](t, "tekton/stepaction/rollout-gate/0.1/samples/wait.yaml")
	resources := map[string]corev1.ResourceRequirements{
		"Task":              load[struct{ Spec task }](t, taskPath).Spec.Steps[0].ComputeResources,
		"StepAction sample": sample.Spec.TaskSpec.Steps[0].ComputeResources,
	}
	for _, template := range argoTemplates(t) {
		resources[template.Name] = template.Container.Resources
	}
	for name, declared := range resources {
		assert.Greater(t, declared.Requests.Memory().Value(), int64(peakAtAThousandTargets), name)
		assert.False(t, declared.Requests.Cpu().IsZero(), "a quota would refuse the %s", name)
	}
}

func TestNoExampleUndoesWithoutNamingARevision(t *testing.T) {
	undo := regexp.MustCompile(`(?m)^.*\brollout,? undo\b.*$`)
	paths := glob(t, "examples/*/*")
	for _, page := range []string{"github-actions.md", "tekton.md", "argo-workflows.md"} {
		paths = append(paths, inRepository(t, "docs/"+page))
	}
	var commands []string
	for _, path := range paths {
		commands = append(commands, undo.FindAllString(read(t, path), -1)...)
	}
	require.NotEmpty(t, commands)
	for _, command := range commands {
		assert.Contains(t, command, "--to-revision")
	}
}

func TestBothEnginesShipTheSameRoles(t *testing.T) {
	for _, file := range []string{"rbac.yaml", "opt-in/rbac-deploy.yaml"} {
		_, tekton, _ := strings.Cut(read(t, inRepository(t, "tekton/"+file)), "apiVersion:")
		require.Contains(t, tekton, "kind: Role\n")
		assert.Contains(t, read(t, inRepository(t, "argo-workflows/"+file)), tekton)
	}
}

func TestTheDefaultRoleOnlyReadsAndReadsNoSecret(t *testing.T) {
	role := parse[rbacv1.Role](t, strings.Split(read(t, inRepository(t, "tekton/rbac.yaml")), "---\n")[1])
	require.NotEmpty(t, role.Rules)
	for _, rule := range role.Rules {
		assert.Subset(t, []string{"get", "list", "watch"}, rule.Verbs)
		assert.NotContains(t, rule.Resources, "secrets")
		assert.NotContains(t, rule.Resources, "*")
	}
}

func TestDocsNameEveryInputAndOutput(t *testing.T) {
	eachWrapper(t, func(t *testing.T, w wrapper) {
		pages := read(t, inRepository(t, "docs/github-actions.md")) + read(t, inRepository(t, "docs/"+w.page))
		named := regexp.MustCompile("`[a-z-]+`").FindAllString(pages, -1)
		for _, name := range slices.AppendSeq(w.outputs, maps.Keys(w.inputs)) {
			assert.Contains(t, named, "`"+name+"`", "docs/%s", w.page)
		}
	})
}

func TestDocsUseDeclaredInputsOfTheAction(t *testing.T) {
	inputs := load[actionFile](t, "action.yml").Inputs
	with := regexp.MustCompile(`(?m)/rollout-gate@.*\n +with:\n((?: +[^- ].*\n)+)`)
	name := regexp.MustCompile(`(?m)^ +([a-z-]+):`)
	var used []string
	for _, path := range append(glob(t, "docs/*.md"), inRepository(t, "README.md")) {
		for _, block := range with.FindAllStringSubmatch(read(t, path), -1) {
			for _, match := range name.FindAllStringSubmatch(block[1], -1) {
				used = append(used, match[1])
				assert.Contains(t, inputs, match[1], path)
			}
		}
	}
	assert.Contains(t, used, "targets")
}

// GitHub only warns about an unknown input, and actionlint cannot see into an action that it has not fetched.
func TestActionExamplesUseDeclaredInputsAndOutputs(t *testing.T) {
	type step struct {
		Uses string
		With map[string]string
	}
	action := load[actionFile](t, "action.yml")
	for _, path := range glob(t, "examples/github-actions/*.yml") {
		text := read(t, path)
		for _, job := range parse[struct {
			Jobs map[string]struct{ Steps []step }
		}](t, text).Jobs {
			gate := slices.IndexFunc(job.Steps, func(s step) bool { return strings.Contains(s.Uses, "/rollout-gate@") })
			require.GreaterOrEqual(t, gate, 0, path)
			for input := range job.Steps[gate].With {
				assert.Contains(t, action.Inputs, input, path)
			}
		}
		for _, match := range regexp.MustCompile(`steps\.gate\.outputs\.([\w-]+)`).FindAllStringSubmatch(text, -1) {
			assert.Contains(t, action.Outputs, match[1], path)
		}
	}
}
