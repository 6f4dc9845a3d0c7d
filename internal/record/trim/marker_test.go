package trim_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	rollouts "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/record/trim"
)

const marker = "pl4nted"

// sample is an object, as decoded JSON.
type sample struct {
	resource kube.Resource
	tree     any
}

// samples has every field of the kinds whose Go types are at hand, and the stored objects of all the others.
func samples(t *testing.T) []sample {
	all := storedSamples(t)
	for resource, object := range map[kube.Resource]any{
		{Plural: "pods"}:                               corev1.Pod{},
		{Plural: "nodes"}:                              corev1.Node{},
		{Plural: "events"}:                             corev1.Event{},
		{Plural: "secrets"}:                            corev1.Secret{},
		{Plural: "configmaps"}:                         corev1.ConfigMap{},
		{Plural: "services"}:                           corev1.Service{},
		{Plural: "persistentvolumeclaims"}:             corev1.PersistentVolumeClaim{},
		{Group: "apps", Plural: "deployments"}:         appsv1.Deployment{},
		{Group: "apps", Plural: "replicasets"}:         appsv1.ReplicaSet{},
		{Group: "apps", Plural: "statefulsets"}:        appsv1.StatefulSet{},
		{Group: "apps", Plural: "daemonsets"}:          appsv1.DaemonSet{},
		{Group: "batch", Plural: "jobs"}:               batchv1.Job{},
		{Group: "argoproj.io", Plural: "rollouts"}:     rollouts.Rollout{},
		{Group: "argoproj.io", Plural: "analysisruns"}: rollouts.AnalysisRun{},
	} {
		all = append(all, sample{resource: resource, tree: everyField(reflect.TypeOf(object))})
	}
	return all
}

func storedSamples(t *testing.T) []sample {
	paths, err := filepath.Glob("../../../pkg/gate/testdata/recordings/first-release/*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	var all []sample
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		reader, err := record.NewReader(strings.NewReader(string(text)))
		require.NoError(t, err)
		latest := map[kube.Resource]*kube.Object{}
		for reader.Header.Refusal == nil {
			line, err := reader.Next()
			require.NoError(t, err)
			if line.End {
				break
			}
			if line.Observed == nil {
				continue
			}
			for _, object := range line.Observed.Objects {
				latest[line.Observed.Query.Resource] = object
			}
		}
		for resource, object := range latest {
			stored := sample{resource: resource}
			convert(t, object, &stored.tree)
			all = append(all, stored)
		}
	}
	return all
}

func convert(t *testing.T, from, to any) {
	data, err := json.Marshal(from)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, to))
}

// everyField is the JSON of a type with all of its strings present. Numbers and times are null.
func everyField(of reflect.Type) any {
	switch kind := of.Kind(); {
	case kind == reflect.Pointer:
		return everyField(of.Elem())
	case kind == reflect.String, kind == reflect.Slice && of.Elem().Kind() == reflect.Uint8:
		return "text"
	case kind == reflect.Slice:
		return []any{everyField(of.Elem())}
	case kind == reflect.Map:
		return map[string]any{"some-key": everyField(of.Elem())}
	case kind != reflect.Struct, reflect.PointerTo(of).Implements(reflect.TypeFor[json.Marshaler]()):
		return nil
	}
	fields := map[string]any{}
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := everyField(field.Type)
		if inlined, isMapping := value.(map[string]any); isMapping && name == "" {
			maps.Copy(fields, inlined)
		} else {
			fields[name] = value
		}
	}
	return fields
}

// eachString replaces every string but the times, which an object cannot be read without.
func eachString(value any, path string, change func(path, text string) string) any {
	switch value := value.(type) {
	case string:
		if strings.HasSuffix(path, "Timestamp") || strings.HasSuffix(path, ".time") {
			return value
		}
		return change(path, value)
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			changed[i] = eachString(item, path, change)
		}
		return changed
	case map[string]any:
		changed := map[string]any{}
		for name, child := range value {
			changed[name] = eachString(child, path+"."+name, change)
		}
		return changed
	default:
		return value
	}
}

// survivors plants the text in every string of every sample, and returns the paths at which it is recorded.
func survivors(t *testing.T, all []sample, planted string, withLogs bool) []string {
	found := map[string]bool{}
	for _, s := range all {
		var object *kube.Object
		convert(t, eachString(s.tree, "", func(string, string) string { return planted }), &object)
		trimmed, err := trim.New(nil, withLogs).Objects(s.resource, nil, []*kube.Object{object})
		require.NoError(t, err)
		var kept any
		convert(t, trimmed[0], &kept)
		eachString(kept, s.resource.Plural, func(path, text string) string {
			if strings.Contains(text, marker) {
				found[path] = true
			}
			return text
		})
	}
	return slices.Sorted(maps.Keys(found))
}

// names are the fields that hold a name, a constant, a time or an amount. Add one only if it can hold nothing else.
const names = `name namespace uid kind apiVersion group resource resourceVersion fieldPath type condition conditionType
	image imageID imagePullPolicy restartPolicy nodeName serviceAccountName claimName secretName queueName storageClassName
	key operator effect values tolerations.value taints.value medium request hostIP protocol
	completionMode managedBy podManagementPolicy podReplacementPolicy maxSurge maxUnavailable interval initialDelay operation
	currentRevision updateRevision currentPodHash stableRS activeSelector currentExperiment revisionName
	latestCreatedRevisionName latestReadyRevisionName observedGeneration workloadObservedGeneration
	lastTransitionTime lastUpdateTime volumeName ingress.hostname ingress.ip`

// groupsOfNames hold only labels and amounts, at any depth.
const groupsOfNames = `labels matchLabels nodeSelector affinity topologySpreadConstraints requests limits
	annotations.deployment.kubernetes annotations.deprecated.daemonset annotations.rollout.argoproj
	annotations.kubectl.kubernetes`

// messages are the fields that hold free text, which is masked.
const messages = `message reason phase state status measurements.value successCondition failureCondition jsonPath`

func endsIn(path, fields string) bool {
	return slices.ContainsFunc(strings.Fields(fields), func(field string) bool { return strings.HasSuffix(path, "."+field) })
}

func isName(path string) bool {
	inGroup := func(group string) bool { return strings.Contains(path, "."+group+".") }
	return endsIn(path, names) || slices.ContainsFunc(strings.Fields(groupsOfNames), inGroup)
}

func TestAMarkerInEveryStringOfEveryKind(t *testing.T) {
	all := samples(t)
	t.Run("is recorded only in names and messages", func(t *testing.T) {
		kept := survivors(t, all, marker, true)
		assert.Contains(t, kept, "pods.status.containerStatuses.state.terminated.message")
		assert.Empty(t, slices.DeleteFunc(kept, func(path string) bool { return isName(path) || endsIn(path, messages) }))
	})
	t.Run("is masked in messages if it looks like a credential", func(t *testing.T) {
		assert.Empty(t, slices.DeleteFunc(survivors(t, all, "password="+marker, true), isName))
	})
	t.Run("is in no termination message without logs", func(t *testing.T) {
		for _, path := range survivors(t, all, marker, false) {
			assert.False(t, endsIn(path, "terminated.message"), path)
		}
	})
}
