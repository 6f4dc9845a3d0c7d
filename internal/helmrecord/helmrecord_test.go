package helmrecord_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/helmrecord"
	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
)

func pack(t *testing.T, content string) string {
	var packed bytes.Buffer
	writer, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	require.NoError(t, err)
	_, err = writer.Write([]byte(content))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

// summarize returns the summary of a failed revision in a ConfigMap, and all that is kept of that object.
func summarize(t *testing.T, data string) (*helm.Summary, string) {
	object := workloadtest.Object(t, fmt.Sprintf(`{metadata: {name: shop.v1, labels: {version: "1", status: failed, own: hidden-label}}, data: {release: %q}}`, data))
	kept := helmrecord.Summarize(kube.ConfigMaps, []*kube.Object{object})[0]
	record, err := kube.Decode[helm.Record](kept)
	require.NoError(t, err)
	return record.Summary, string(kept.Raw)
}

func TestARecordThatCannotBeRead(t *testing.T) {
	for problem, data := range map[string]string{
		"no key called release": "",
		"not base64":            "hidden text",
		"damaged":               pack(t, `{"name": "hidden"}`)[:24],
		"not the JSON":          pack(t, `{"name": ["hidden"]}`),
		"limit of 64 MiB":       pack(t, strings.Repeat(" ", 64<<20+1)),
		"not Kubernetes YAML":   pack(t, `{"name": "shop", "manifest": "kind: [hidden"}`),
	} {
		summary, kept := summarize(t, data)
		assert.Contains(t, summary.Problem, problem)
		assert.NotContains(t, kept, "hidden")
	}
}

func TestADescriptionQuotesNoValue(t *testing.T) {
	const manifest = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata: {word: aGlkZGVuLWluLXNlY3JldA==}\n"
	for description, want := range map[string]string{
		"cannot use hidden-in-values here":                        "cannot use ***** here",
		"cannot use hidden-in-secret here":                        "cannot use ***** here",
		"cannot use aGlkZGVuLWluLXZhbHVlcw== here":                "cannot use ***** here",
		`spec.type: Invalid value: "made \"hidden\"": too long`:   `spec.type: Invalid value: "*****": too long`,
		`spec: Invalid value: core.PodSpec{Env: "hidden"}: fixed`: "spec: Invalid value: core.PodSpec{...}",
	} {
		content, err := json.Marshal(map[string]any{
			"name": "shop", "manifest": manifest,
			"info":   map[string]string{"description": description, "last_deployed": "", "notes": "hidden"},
			"config": map[string]any{"db": []string{"hidden-in-values"}},
		})
		require.NoError(t, err)
		summary, kept := summarize(t, pack(t, string(content)))
		assert.Equal(t, want, summary.Description)
		assert.NotContains(t, kept, "hidden")
	}
}

func TestOnlyThisRevisionsHooksCount(t *testing.T) {
	hook := func(name, event, startedAt, phase string) string {
		return fmt.Sprintf(`{"name": %q, "kind": "Job", "events": [%q], "last_run": {"started_at": %q, "phase": %q},
			"manifest": "apiVersion: batch/v1\nkind: Job\nmetadata: {name: %[1]s}"}`, name, event, startedAt, phase)
	}
	hooks := []string{
		hook("copied", "pre-upgrade", "2026-01-01T11:00:00Z", "Failed"),
		hook("done", "pre-rollback", "2026-01-01T12:00:01Z", "Succeeded"),
		hook("migrate", "pre-rollback", "2026-01-01T12:00:02Z", "Failed"),
		hook("smoke", "test", "2026-01-01T12:00:03Z", "Failed"),
		hook("later", "post-rollback", "", ""),
	}
	content := `{"name": "shop", "info": {"last_deployed": "2026-01-01T12:00:00Z"}, "hooks": [` + strings.Join(hooks, ",") + `]}`
	// Helm also reads a record that is not compressed.
	summary, _ := summarize(t, base64.StdEncoding.EncodeToString([]byte(content)))
	require.Len(t, summary.Members, 1)
	assert.Equal(t, "migrate", summary.Members[0].Name)
	assert.Equal(t, "job/migrate", summary.FailedHook)
}
