package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/fleet/release"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o700))
}

func checkout(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, path := range []string{"app.yaml", "k8s/web.yaml", "k8s/deep/api.yaml", "version", "log"} {
		write(t, path, "one")
	}
	write(t, "deploy.sh", "#!/usr/bin/env bash\nset -eu\napply() { kubectl apply -f app.yaml; }\napply\n./deploy.sh\n")
	write(t, "deploy.py", "#!/usr/bin/env python3\n")
	t.Setenv("TAG", "1")
	t.Setenv("FLAGS", "-f app.yaml")
}

func identify(t *testing.T, d release.Description) release.Identity {
	t.Helper()
	d.Getenv = func(name string) string {
		if name != "TAG" && name != "FLAGS" {
			return ""
		}
		return os.Getenv(name)
	}
	identity, err := release.Identify(d)
	require.NoError(t, err)
	return identity
}

// command reads "sh: SCRIPT" as a shell's command, and anything else as words.
func command(text string) []string {
	if script, isScript := strings.CutPrefix(text, "sh: "); isScript {
		return []string{"sh", "-ec", script}
	}
	return strings.Fields(text)
}

func TestAChangedInputIsAnotherRelease(t *testing.T) {
	for _, c := range []struct {
		command, change string
		same            bool
	}{
		{command: "kubectl apply -f app.yaml", change: "app.yaml"},
		{command: "kubectl -nfront apply --server-side --filename=k8s/web.yaml,app.yaml", change: "app.yaml"},
		{command: "kubectl apply -f k8s", change: "k8s/new.yml"},
		{command: "kubectl apply -Rf k8s", change: "k8s/deep/api.yaml"},
		{command: "kubectl apply -f k8s/*/*.yaml", change: "k8s/deep/api.yaml"},
		{command: "kubectl patch deploy/web --patch-file app.yaml", change: "app.yaml"},
		{command: "./deploy.sh", change: "app.yaml"},
		{command: "bash -x deploy.sh", change: "app.yaml"},
		{command: `sh: kubectl set image deploy/web "web=shop/web:${TAG:-0}"`, change: "$TAG"},
		{command: `sh: TAG=v$TAG; kubectl set image deploy/web web=shop/web:$TAG`, change: "$TAG"},
		{command: "sh: kubectl set image deploy/web web=shop/web:$(cat version)", change: "version"},
		{command: "sh: kubectl apply $FLAGS", change: "app.yaml"},
		{command: "sh: kubectl apply -f - <app.yaml", change: "app.yaml"},
		{command: "sh: kubectl apply -f - <<END\nimage: $TAG\nEND", change: "$TAG"},

		{command: "kubectl apply -f k8s", change: "k8s/deep/api.yaml", same: true},
		{command: "kubectl apply -f app.yaml", change: "$TAG", same: true},
		{command: `sh: echo "$ROLLOUT_GATE_FLEET_CLUSTER" >>log; exec kubectl apply -f app.yaml`, change: "log", same: true},
	} {
		t.Run(c.command, func(t *testing.T) {
			checkout(t)
			description := release.Description{Command: command(c.command)}
			before := identify(t, description)
			require.Empty(t, before.Doubt)
			require.Equal(t, before, identify(t, description))
			if name, isVariable := strings.CutPrefix(c.change, "$"); isVariable {
				t.Setenv(name, "2")
			} else {
				write(t, c.change, "two")
			}
			require.Equal(t, c.same, before == identify(t, description))
		})
	}
}

func TestWhatCannotBeSeenNeedsAnID(t *testing.T) {
	checkout(t)
	for text, doubt := range map[string]string{
		"":                                      "there is no deploy command",
		"helm upgrade web shop/web":             "helm may read anything",
		"./deploy.py":                           "deploy.py may read anything",
		"kubectl apply -k k8s":                  "a kustomization may read from anywhere",
		"kubectl apply -f https://shop.invalid": "the command reads something that is not a local file",
		"kubectl apply -f " + os.DevNull:        os.DevNull + " cannot be read ahead of time",
		"kubectl rollout restart deploy/web":    "kubectl rollout may act differently each time",
		"sh missing.sh":                         "a shell runs a script that cannot be read ahead of time",

		"sh: cd k8s && kubectl apply -f app.yaml":             "cd may read anything",
		"sh: . ./version; kubectl apply -f app.yaml":          ". may read anything",
		"sh: cat app.yaml | sh":                               "a shell reads its commands from a pipe",
		"sh: kubectl annotate deploy/web at=$RANDOM":          "a script reads $RANDOM",
		"sh: for f in *.yaml; do kubectl apply -f $f; done":   "the command reads something that is not a local file",
		"sh: kubectl apply -f $ROLLOUT_GATE_FLEET_GROUP.yaml": "the command reads something that is not a local file",
		`sh: kubectl apply "$@"`:                              "kubectl's arguments are not known ahead of time",
		"sh: exec bash -c 'export $(cat version)'":            "a script sets variables that are not known ahead of time",
		"sh: if then": "a script cannot be understood ahead of time",
	} {
		require.Equal(t, doubt, identify(t, release.Description{Command: command(text)}).Doubt, text)
		require.Empty(t, identify(t, release.Description{ID: "1.4.2", Command: command(text)}).Doubt, text)
	}
}

func TestAnIDDoesNotHideWhatIsInPlainSight(t *testing.T) {
	checkout(t)
	base := release.Description{ID: "1", Command: command("kubectl apply -f app.yaml"), Criteria: "deploy/web", Files: []string{"k8s"}}
	for name, change := range map[string]func(*release.Description){
		"ID":               func(d *release.Description) { d.ID = "2" },
		"command":          func(d *release.Description) { d.Command = command("kubectl apply -f app.yaml --force") },
		"criteria":         func(d *release.Description) { d.Criteria = "deploy/api" },
		"kubectl's file":   func(*release.Description) { write(t, "app.yaml", "two") },
		"the gate's files": func(*release.Description) { write(t, "k8s/web.yaml", "two") },
	} {
		before, changed := identify(t, base), base
		change(&changed)
		require.NotEqual(t, before, identify(t, changed), name)
	}
}

func FuzzScript(f *testing.F) {
	for _, seed := range []string{`a=${b:-$(cat c)}; f() { f; }; f <(echo) "${!a}" $((a%0))`, "sh -c 'sh -c exec'", "cat <<E\n$1\nE", "${a:=b}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if strings.ContainsAny(script, "/~") || strings.Contains(script, "..") {
			return // Stay inside the package's folder.
		}
		description := release.Description{Command: []string{"sh", "-c", script}}
		first := identify(t, description)
		require.Equal(t, first, identify(t, description), "the fingerprint is not stable")
	})
}
