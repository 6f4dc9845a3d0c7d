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
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func checkout(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, path := range []string{"app.yaml", "k8s/web.yaml", "k8s/deep/api.yaml"} {
		write(t, path, "one")
	}
}

func identify(t *testing.T, d release.Description) release.Identity {
	t.Helper()
	identity, err := release.Identify(d)
	require.NoError(t, err)
	return identity
}

func TestAChangedInputIsAnotherRelease(t *testing.T) {
	for _, c := range []struct {
		command, change string
		same            bool
	}{
		{command: "kubectl apply -f app.yaml", change: "app.yaml"},
		{command: "/usr/bin/kubectl -nfront apply --server-side --filename=k8s/web.yaml,app.yaml", change: "app.yaml"},
		{command: "kubectl apply -f k8s", change: "k8s/new.yml"},
		{command: "kubectl apply -Rf k8s", change: "k8s/deep/api.yaml"},
		{command: "kubectl set image -f app.yaml web=shop/web:2", change: "app.yaml"},

		{command: "kubectl apply -f k8s", change: "k8s/deep/api.yaml", same: true},
		{command: "kubectl apply -f k8s", change: "k8s/notes.txt", same: true},
		{command: "kubectl apply -f -", change: "app.yaml", same: true},
		{command: "kubectl set image deploy/web web=shop/web:2", change: "app.yaml", same: true},
	} {
		t.Run(c.command, func(t *testing.T) {
			checkout(t)
			description := release.Description{Command: strings.Fields(c.command)}
			before := identify(t, description)
			require.NoError(t, before.Unverifiable)
			require.Equal(t, before, identify(t, description))
			write(t, c.change, "two")
			require.Equal(t, c.same, before == identify(t, description))
		})
	}
}

func TestWhatCannotBeSeenNeedsAnID(t *testing.T) {
	checkout(t)
	for command, why := range map[string]string{
		"":                          "there is no deploy command",
		"helm upgrade web shop/web": "helm may read anything",
		"./deploy.sh":               "deploy.sh may read anything",
		"sh -c kubectl":             "sh may read anything",
		"kubectl apply -k k8s":      "a kustomization may read from anywhere",

		"kubectl apply -f https://shop.invalid":         "not a local file",
		"kubectl apply -f k8s/*.yaml":                   "not a local file",
		"kubectl apply -f " + os.DevNull:                "not a local file",
		"kubectl apply -f":                              "not a plain",
		"kubectl rollout restart deploy/web":            "not a plain",
		"kubectl set env deploy/web --from=configmap/a": "not a plain",
	} {
		require.ErrorContains(t, identify(t, release.Description{Command: strings.Fields(command)}).Unverifiable, why, command)
		require.NoError(t, identify(t, release.Description{ID: "1.4.2", Command: strings.Fields(command)}).Unverifiable, command)
	}
}

func TestAnIDDoesNotHideWhatIsInPlainSight(t *testing.T) {
	checkout(t)
	base := release.Description{
		ID: "1", Command: strings.Fields("kubectl replace -f https://shop.invalid -f app.yaml"), Settings: "deploy/web", Manifests: []string{"k8s"},
	}
	for name, change := range map[string]func(*release.Description){
		"ID":               func(d *release.Description) { d.ID = "2" },
		"command":          func(d *release.Description) { d.Command = append(d.Command, "--force") },
		"a template":       func(d *release.Description) { d.Loaded = []release.File{{Name: "check.yaml"}} },
		"settings":         func(d *release.Description) { d.Settings = "deploy/api" },
		"kubectl's file":   func(*release.Description) { write(t, "app.yaml", "two") },
		"the gate's files": func(*release.Description) { write(t, "k8s/web.yaml", "two") },
	} {
		before, changed := identify(t, base), base
		change(&changed)
		require.NotEqual(t, before, identify(t, changed), name)
	}
}
