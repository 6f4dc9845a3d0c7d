package record_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// fill gives every field a value of its own. Objects are left out, since they are trimmed on purpose.
func fill(t *testing.T, value reflect.Value, path string, stringAt func(path string) string) {
	switch {
	case value.Type() == reflect.TypeFor[*kube.Object](), value.Type() == reflect.TypeFor[[]*kube.Object]():
	case value.Type() == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(time.Unix(int64(len(path)), 0).UTC()))
	case value.Kind() == reflect.String:
		value.SetString(stringAt(path))
	case value.Kind() == reflect.Bool:
		value.SetBool(true)
	case value.CanInt():
		value.SetInt(int64(len(path)))
	case value.CanFloat():
		value.SetFloat(float64(len(path)))
	case value.Kind() == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(t, value.Elem(), path, stringAt)
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(t, value.Index(0), path, stringAt)
	case value.Kind() == reflect.Struct:
		for field, child := range value.Fields() {
			require.True(t, field.IsExported(), "%s.%s cannot be recorded", path, field.Name)
			fill(t, child, path+"."+field.Name, stringAt)
		}
	default:
		require.Failf(t, "unknown type", "%s is a %s", path, value.Type())
	}
}

func filled(t *testing.T, stringAt func(path string) string) (header record.Header, line record.Line) {
	fill(t, reflect.ValueOf(&header).Elem(), "Header", stringAt)
	fill(t, reflect.ValueOf(&line).Elem(), "Line", stringAt)
	return header, line
}

func write(t *testing.T, redactor *redact.Redactor, header record.Header, line record.Line) string {
	var recording bytes.Buffer
	writer := record.Begin(&recording, header, redactor)
	writer.Write(line)
	require.NoError(t, writer.Err())
	return recording.String()
}

func read(t *testing.T, recording string) (record.Header, record.Line) {
	reader, err := record.NewReader(strings.NewReader(recording))
	require.NoError(t, err)
	line, err := reader.Next()
	require.NoError(t, err)
	return reader.Header, line
}

// When this fails, a struct has gained a field. Add it to wire.go and fields.go.
func TestEveryFieldSurvivesARecording(t *testing.T) {
	header, line := filled(t, func(path string) string { return path })
	header.Settings.Stages[0].Kind = engine.Plan(false, false, 0)[0].Kind // A reader refuses a stage that it does not know.
	header.Settings.StreamLogs = false                                    // Streamed logs are not recorded.
	gotHeader, gotLine := read(t, write(t, nil, header, line))
	assert.Equal(t, header, gotHeader)
	assert.Equal(t, line, gotLine)
}

func TestAllTextIsMasked(t *testing.T) {
	const secret = "pl4nted-value"
	// These fields hold names and constants. Any other string must be masked.
	names := strings.Fields(`Kind Namespace Name Group Version Plural Container Pods Labels Fields Context Kubeconfig
		Server Type Class Outcome Reason Phase Provider Metric Restarted OnNoData OnPause OnSuperseded MinAvailable
		ExpectImages ManifestImages Revision AfterRevision Baseline Unit`)
	stringAt := func(path string) string {
		if slices.Contains(names, path[strings.LastIndex(path, ".")+1:]) {
			return "name"
		}
		return path + " " + secret
	}
	redactor := redact.New()
	redactor.Add(secret)
	header, line := filled(t, stringAt)
	assert.NotContains(t, write(t, redactor, header, line), secret)

	wantHeader, wantLine := filled(t, stringAt)
	assert.Equal(t, wantHeader, header, "writing must not change the run's own values")
	assert.Equal(t, wantLine, line, "writing must not change the run's own values")
}

func TestVersion1KeepsLogTextOutOfMessages(t *testing.T) {
	_, line := read(t, `{"format": "rollout-gate-recording", "version": 1}
		{"analysis": {"measured": {"metric": "smoke", "message": "the Job failed\nGET /\npassword=s3cr3t"}}}`)
	measured := line.Analysis.Measured
	assert.Equal(t, "the Job failed", measured.Message)
	require.Len(t, measured.Causes, 1)
	assert.Equal(t, "GET /\npassword=*****", measured.Causes[0].LogTail)
}

func TestARuleThatReadsStoredDataCannotBeReplayed(t *testing.T) {
	for complete, refused := range map[string]bool{
		`object.data.state != "failed"`:      true,
		`"data" in object`:                   true,
		`metadata.labels.status == "loaded"`: false,
	} {
		header := record.Header{Rules: rules.Set{{Kind: "Secret", Complete: complete}}}
		header.Settings.Targets = []workload.Target{{Resource: kube.Secrets, Kind: "Secret", Name: "db"}}
		err := header.CheckRules()
		assert.Equal(t, refused, strings.Contains(fmt.Sprint(err), "never recorded"), complete)
	}
}
