package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/bench/load"
)

const maxInputMiB = 512

// input gives the gate its largest inputs. To refuse one for a stated limit is allowed, and the row says so.
func (s *suite) input(b *testing.B) {
	kubeconfig := startLoad(b, load.Scenario{}).kubeconfig(gateClient)
	addRow := func(work string, gate *process) {
		used := gate.finish()
		note := ""
		if used.ExitCode != result.Succeeded.ExitCode() {
			require.Contains(b, gate.printed(), "limit of")
			note = "refused for its size"
		}
		s.atMost(work+": peak memory", "MiB", used.peakMiB(), note, maxInputMiB)
	}
	list := writeFile(b, yamlList(shrunk(64<<20)))
	addRow("A YAML `List` of 64 MiB", s.start(b, kubeconfig, s.gate, "-f", list, "--allow-empty"))

	reply := jsonReply(shrunk(8 << 20))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
	defer server.Close()
	var metrics strings.Builder
	for i := range 20 {
		fmt.Fprintf(&metrics, "  - {name: m%d, successCondition: result, provider: {web: {url: %q, jsonPath: '{$.ok}'}}}\n", i, server.URL)
	}
	template := "apiVersion: argoproj.io/v1alpha1\nkind: AnalysisTemplate\nmetadata: {name: large}\nspec:\n  metrics:\n" + metrics.String()
	addRow("Twenty `web` replies of 8 MiB", s.start(b, kubeconfig, s.gate[:1], "analyze", "--analysis", writeFile(b, template)))
}

func writeFile(b *testing.B, text string) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "input.yaml")
	require.NoError(b, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// yamlList is just under the size, and made of many small values, which cost a parser the most.
func yamlList(size int) string {
	var data strings.Builder
	for i := range 200 {
		fmt.Fprintf(&data, "    key%d: v\n", i)
	}
	var list strings.Builder
	list.WriteString("apiVersion: v1\nkind: List\nitems:\n")
	for i := 0; list.Len() < size-2*data.Len(); i++ {
		fmt.Fprintf(&list, "- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: c%d}\n  data:\n%s", i, &data)
	}
	return list.String()
}

// jsonReply is just under the size, and made of many small objects.
func jsonReply(size int) string {
	const row = `{"a":1},`
	return `{"ok":true,"rows":[` + strings.Repeat(row, size/len(row)-10) + `{}]}`
}
