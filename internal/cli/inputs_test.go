package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const kubeconfigWithFiles = `
clusters: [{name: a, cluster: {server: "https://a.invalid", certificate-authority: ca.crt}}]
users: [{name: a, user: {client-certificate: user.crt, client-key: user.key, tokenFile: token}}]`

// writeInputs fills a new working folder, and returns what it wrote.
func writeInputs(t *testing.T) map[string]string {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", "missing"+string(os.PathListSeparator)+"from-variable")
	files := map[string]string{"kube/config": kubeconfigWithFiles}
	for _, name := range []string{
		"in.yaml", "dir/a.yaml", "dir/sub/b.json", "from-variable", "kube/ca.crt", "kube/user.key", "kube/token", "out/outcome",
	} {
		files[name] = "content of " + name
	}
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	require.NoError(t, os.Symlink("in.yaml", "symlink"))
	require.NoError(t, os.Symlink("dir", "linked-dir"))
	require.NoError(t, os.Link("dir/a.yaml", "hardlink"))
	return files
}

func requireIntact(t *testing.T, files map[string]string) {
	t.Helper()
	for name, want := range files {
		got, err := os.ReadFile(name)
		require.NoError(t, err)
		require.Equal(t, want, string(got))
	}
}

func TestAnOutputNeverReplacesAnInput(t *testing.T) {
	for _, p := range []Process{
		process("wait -f in.yaml --junit-file=in.yaml"),
		process("wait -fin.yaml --html-file ./dir/../in.yaml"),
		process("wait -f in.yaml --record symlink"),
		process("wait -f symlink --summary-file in.yaml"),
		process("wait -f dir --junit-file hardlink"),
		process("wait -Rf linked-dir --junit-file dir/sub/b.json"),
		process("wait -f out/outcome --results-dir out"),
		process("wait deploy/web --rules in.yaml --junit-file in.yaml"),
		process("wait deploy/web --kubeconfig kube/config --junit-file kube/config"),
		process("wait deploy/web --kubeconfig kube/config --junit-file kube/ca.crt"),
		process("wait deploy/web --kubeconfig kube/config --junit-file kube/user.key"),
		process("wait deploy/web --kubeconfig kube/config --junit-file kube/token"),
		process("wait deploy/web --junit-file from-variable"),
		process("wait deploy/web --certificate-authority in.yaml --junit-file in.yaml"),
		process("wait deploy/web --client-certificate in.yaml --junit-file in.yaml"),
		process("wait deploy/web --client-key in.yaml --junit-file in.yaml"),
		process("analyze --analysis in.yaml --junit-file in.yaml"),
		process("replay in.yaml --junit-file in.yaml"),
		process("fleet --plan in.yaml --junit-file in.yaml"),
		process("fleet --plan p --state in.yaml --junit-file in.yaml"),
		process("fleet --plan p --junit-file in.yaml -- kubectl apply --filename=in.yaml"),
		process("run deploy/web --junit-file dir/a.yaml -- kubectl apply -f dir/"),
		process("run deploy/web --junit-file dir/sub/b.json -- helm upgrade web linked-dir"),
		process("run deploy/web --junit-file in.yaml -- helm upgrade web . --atomic"),
		process("run deploy/web --junit-file in.yaml -- helm upgrade --values x.yaml,in.yaml"),
		process("run deploy/web --junit-file in.yaml -- helm upgrade --set-file=config=in.yaml"),
		process("run deploy/web --junit-file in.yaml -- kubectl apply -fin.yaml"),
		process("run deploy/web --junit-file in.yaml", "DEPLOY_COMMAND=sh\n-c\nenvsubst <in.yaml | kubectl apply -f -"),
		process("run deploy/web --junit-file dir/a.yaml", "DEPLOY_COMMAND=sh\n-c\ncat dir/*.yaml | kubectl apply -f -"),
		process("step", "FILENAME=dir\nin.yaml", "EXTRA_ARGS=--junit-file in.yaml"),
	} {
		for _, mistake := range []string{"", "--nope", "--timeout=soon"} {
			files := writeInputs(t)
			withMistake := p
			withMistake.Args = append([]string{p.Args[0], "--result-file=r.json"}, strings.Fields(mistake)...)
			withMistake.Args = append(withMistake.Args, p.Args[1:]...)
			code, _ := runProcess(t.Context(), withMistake)
			require.Equal(t, 2, code, withMistake.Args)
			requireIntact(t, files)
			if mistake == "" {
				require.Contains(t, readResult(t, "r.json").Message, "also an input", p.Args)
			}
		}
	}
}

func TestAnInputBehindAMistakeIsKept(t *testing.T) {
	for _, p := range []Process{
		process("wait --filname in.yaml --junit-file in.yaml"),
		process("wait --filname=in.yaml --junit-file in.yaml"),
		process("wiat -f in.yaml --junit-file in.yaml"),
		process("analyze -f in.yaml --junit-file in.yaml"),
		process("--nope replay in.yaml", "RECORD=in.yaml"),
		process("wait --junit-file in.yaml", "FILENAMES=in.yaml"),
	} {
		files := writeInputs(t)
		code, _ := runProcess(t.Context(), p)
		require.Equal(t, 2, code, p.Args)
		requireIntact(t, files)
	}
}

func TestAStateFileThatDoesNotExistYetIsNotWrittenTo(t *testing.T) {
	writeInputs(t)
	code, _ := runProcess(t.Context(), process("fleet --plan in.yaml --state new.json --result-file new.json"))
	require.Equal(t, 2, code)
	require.NoFileExists(t, "new.json")
}

func TestAnOutputBesideTheInputsIsReplaced(t *testing.T) {
	for output, args := range map[string]string{
		"dir/sub/b.json": "wait -f dir",
		"dir/report.xml": "wait -R -f dir --nope",
		"web":            "wait deployment web",
	} {
		writeInputs(t)
		require.NoError(t, os.WriteFile(output, []byte("an earlier verdict"), 0o600))
		runProcess(t.Context(), process(args+" --result-file "+output))
		require.Equal(t, result.ReasonInvalidInput, readResult(t, output).Reason)
	}
}

func TestAnEarlierOutputInAFolderOfInputsIsReplaced(t *testing.T) {
	for _, args := range []string{"wait -f dir", "run deploy/web -- no-such-program dir", "run deploy/web -- no-such-program ."} {
		writeInputs(t)
		require.NoError(t, os.WriteFile("dir/result.json", []byte(`{"schemaVersion": 1, "outcome": "Succeeded"}`), 0o600))
		require.NoError(t, os.WriteFile("dir/run.json", []byte(`{"format": "rollout-gate-recording"}`), 0o600))
		runProcess(t.Context(), process(args, "RESULT_FILE=dir/result.json", "RECORD=dir/run.json"))
		require.Equal(t, result.ReasonInvalidInput, readResult(t, "dir/result.json").Reason, args)
	}
}
