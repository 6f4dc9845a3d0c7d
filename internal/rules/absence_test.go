package rules

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
)

const widget = `
metadata: {name: w, generation: 2}
spec: {replicas: 3}
status:
  phase: Up
  ready: 3
  parts: [{name: a}, {name: b, ready: 2, want: 2}]
  conditions:
  - {type: Ready, status: "True", observedGeneration: 2}
  - {type: Synced, status: "True", observedGeneration: 1}
  - {type: Plain, status: "False", lastTransitionTime: "2026-01-01T00:00:00Z"}
`

func evaluate(t testing.TB, fixture, source string, yields valueKind) (any, error) {
	t.Helper()
	compiled, err := compileExpression("complete", source, yields)
	if err != nil {
		return nil, err
	}
	scope, err := newScope(workloadtest.Object(t, fixture), new(atomic.Bool))
	require.NoError(t, err)
	return scope.run(compiled), scope.err
}

func TestAnAbsentFieldMakesNothingTrue(t *testing.T) {
	for _, source := range []string{
		`status.done`, `!status.done`, `status.have == status.want`, `status.state != "Pending"`, `status?.state != "Pending"`,
		`not (status.state == "Pending")`, `status.state not in ["Pending"]`, `status.a.b.c > 0`, `!(status.a.b.c > 0)`,
		`status.parts[5].name != "x"`, `len(status.errors) == 0`, `all(status.items, .ready)`, `none(status.items, .failed)`,
		`all(status.parts, .ready == .want)`, `none(status.parts, .ready == 0)`, `!any(status.parts, .ready == 0)`,
		`condition("Gone").status != "False"`, `condition("Synced").status == "True"`, `condition("Gone") == condition("Lost")`,
		`let s = status.state; s != "Pending"`, `status.state == "x" ? false : true`, `(status.a ?? status.b) != 1`,
		`find(status.parts, .name == "z").ready != 0`, `get(status, "a") != 1`, `asInt(status.count) >= 0`,
		`[status.a] == [status.b]`, `{x: status.a} == {x: status.b}`, `status.state[0:1] != "P"`, `-status.n != 1`,
		`!(status.a == 1 && status.ready == 3)`, `date(status.at).Year() > 0`, `status.url startsWith ""`,
	} {
		for _, fixture := range []string{widget, "metadata: {name: w}"} {
			value, err := evaluate(t, fixture, source, truthValue)
			require.NoError(t, err, source)
			assert.Equal(t, false, value, source)
		}
	}
}

func TestWhatIsThereStillDecides(t *testing.T) {
	for _, source := range []string{
		`status.ready == spec.replicas`, `status.gone == 1 || status.phase == "Up"`, `!(status.gone == 1 && status.ready == 0)`,
		`status.gone == nil`, `status.a.b == nil`, `isNil(status.a.b)`, `(status.errors ?? 0) == 0`, `default(status.a.b, 1) == 1`,
		`any(status.parts, .ready == 2)`, `count(status.parts, .ready > 0) == 1`, `sum(status.parts, .ready) == 2`,
		`status.parts[-1].name == "b"`, `status["phase"] in ["Up"]`, `"phase" in status`, `!("gone" in status)`,
		`condition("Ready").status == "True"`, `condition("Plain").status == "False"`, `condition("Synced") == nil`,
		`let c = condition("Gone"); c == nil || c.status == "False"`, `status.ready > 0 ? true : status.gone`,
		`date(condition("Plain").lastTransitionTime).Year() == 2026`, `asFloat("1.5") > asInt("1")`, `object.spec.replicas == 3`,
		`map(status.parts, .name) == ["a", "b"]`, `(` + strings.Repeat("status.a ?? ", 100) + `true)`,
	} {
		value, err := evaluate(t, widget, source, truthValue)
		require.NoError(t, err, source)
		assert.Equal(t, true, value, source)
	}
}

func TestTextThatLacksAFieldIsNil(t *testing.T) {
	for source, want := range map[string]any{
		`"at " + status.gone`:                          nil,
		`("at " + status.gone) ?? status.phase`:        "Up",
		`condition("Gone").message ?? status.phase`:    "Up",
		`status.ready > 0 ? status.phase : status.why`: "Up",
	} {
		value, err := evaluate(t, widget, source, textValue)
		require.NoError(t, err, source)
		assert.Equal(t, want, value, source)
	}
}

func TestAFieldOfTheWrongShapeIsAnError(t *testing.T) {
	for source, want := range map[string]string{
		`status.phase`:            "complete must give true or false, not text",
		`status.phase.name == 1`:  `complete, line 1, column 14: cannot read "name" of text`,
		`status.phase > 0`:        "complete, line 1, column 14: invalid operation: string > int",
		`asInt(status.phase) > 0`: "cannot make a number of text",
	} {
		_, err := evaluate(t, widget, source, truthValue)
		assert.ErrorContains(t, err, want, source)
	}
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{
		`status.a?.b[0] ?? 1 > 2`, `let x = status; all(x.parts, #.ready > 0 || #index == 0)`, `if status.a { 1 } else { 2 }`,
		`status.parts | map(.name) | join()`, `reduce(status.parts, #acc + .ready, 0)`, `$env.status`, `1; 2`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, yields := range []valueKind{truthValue, numberValue, textValue} {
			if _, err := evaluate(t, widget, source, yields); err != nil {
				require.ErrorContains(t, err, "complete")
			}
		}
	})
}
