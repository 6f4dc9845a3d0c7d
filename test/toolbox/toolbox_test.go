package toolbox_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

func emptyCache(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
}

func TestInstallThatFailedIsStartedAfreshAndOneThatWorkedIsKept(t *testing.T) {
	emptyCache(t)
	interrupted := errors.New("interrupted")
	_, err := toolbox.Ensure("thing", func(folder string) error {
		return errors.Join(os.MkdirAll(filepath.Join(folder, "half"), 0o750), interrupted)
	})
	require.ErrorIs(t, err, interrupted)

	folder, err := toolbox.Ensure("thing", func(folder string) error { return os.Mkdir(folder, 0o750) })
	require.NoError(t, err)
	require.NoDirExists(t, filepath.Join(folder, "half"))

	_, err = toolbox.Ensure("thing", func(string) error { return errors.New("installed twice") })
	require.NoError(t, err)
}

func TestWithoutMicromambaItSaysWhatToInstall(t *testing.T) {
	emptyCache(t)
	own := t.TempDir()
	t.Setenv("PATH", own)
	t.Setenv("TESTBED_TOOLS", own)
	_, err := toolbox.Path(t.Context(), "actionlint")
	require.ErrorContains(t, err, "actionlint=1.7.12 is needed: install micromamba")

	require.NoError(t, os.WriteFile(filepath.Join(own, "actionlint"), nil, 0o600))
	path, err := toolbox.Path(t.Context(), "actionlint")
	require.NoError(t, err)
	require.Equal(t, filepath.Join(own, "actionlint"), path)
}
