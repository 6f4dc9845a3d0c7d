package apiserver_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
)

func TestABrokenKubeconfigIsExplainedWithoutItsValues(t *testing.T) {
	for content, want := range map[string]string{
		"users:\n- name: a\n  user:\n    token: hunter2\n   bad: indent\n":             "line 4: did not find expected key",
		"users:\n- {name: a, user: {token: *hunter2}}":                                 "not a well-formed kubeconfig",
		"users:\n- {name: a, user: {token: !!int hunter2}}":                            "not a well-formed kubeconfig",
		"users:\n- {name: a, user: {token: hunter2}}\n- {name: a, user: {token: two}}": `duplicate name "a"`,
		"users:\n- {name: a, user: {client-key-data: hunter2!}}":                       "illegal base64 data",
		"users:\n- {name: a, user: {token: [hunter2]}}":                                "cannot unmarshal array",
		"hunter2": "not a well-formed kubeconfig",
	} {
		path := filepath.Join(t.TempDir(), "config")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
		require.Error(t, err)
		err = apiserver.ConfigError(err)
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, path)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
