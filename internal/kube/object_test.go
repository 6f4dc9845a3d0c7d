package kube_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func next(t *testing.T, decoder *kube.Decoder, text string) *kube.Object {
	object, err := decoder.Next(func(into any) error { return json.Unmarshal([]byte(text), into) })
	require.NoError(t, err)
	return object
}

func TestManagedFieldsDateTheLastEditAndStatusWrite(t *testing.T) {
	at := func(second int) time.Time { return time.Date(2030, 1, 1, 0, 0, second, 0, time.UTC) }
	entry := func(second int, subresource, fields string) string {
		return fmt.Sprintf(`{"time":%q,"subresource":%q,"fieldsV1":{%s}}`, at(second).Format(time.RFC3339), subresource, fields)
	}
	const spec, status, metadata = `"f:spec":{"f:bulk":{}}`, `"f:status":{}`, `"f:metadata":{}`
	for name, c := range map[string]struct {
		entries               string
		edited, statusWritten time.Time
	}{
		"no entry":               {},
		"an entry with no time":  {entries: `{"subresource":"scale"}`},
		"a status subresource":   {entry(2, "", spec) + "," + entry(1, "", metadata) + "," + entry(3, "status", status), at(2), at(3)},
		"no status subresource":  {entry(1, "", spec) + "," + entry(2, "", metadata+","+status), at(1), at(2)},
		"a status in a manifest": {entries: entry(1, "", spec+","+status), edited: at(1)},
	} {
		t.Run(name, func(t *testing.T) {
			decoder := kube.NewDecoder(kube.Whole, new(kube.Siblings))
			object := next(t, decoder, `{"metadata":{"managedFields":[`+c.entries+`]},"spec":{"size":1}}`)
			stored, err := json.Marshal(object)
			require.NoError(t, err)
			assert.NotContains(t, string(stored), "f:bulk")
			assert.Contains(t, string(stored), `"spec":{"size":1}`)
			for _, o := range []*kube.Object{object, next(t, decoder, string(stored))} {
				assert.Equal(t, c.edited, o.EditedAt)
				assert.Equal(t, c.statusWritten, o.StatusWrittenAt)
			}
		})
	}
}

func TestArgoCDAsAManagerIsKeptAndNoOtherIs(t *testing.T) {
	for manager, want := range map[string]bool{"argocd-controller": true, "kubectl": false} {
		decoder := kube.NewDecoder(kube.Whole, new(kube.Siblings))
		object := next(t, decoder, `{"metadata":{"managedFields":[{"manager":"`+manager+`"},{"manager":"other"}]}}`)
		assert.Equal(t, want, object.WrittenByArgoCD, manager)
		assert.Equal(t, want, next(t, decoder, string(object.Raw)).WrittenByArgoCD, manager)
	}
}

func TestPodsAreDecodedOnceAndShareTheirTemplate(t *testing.T) {
	const text = `{"metadata":{"name":"p","ownerReferences":[{"uid":"set","controller":true}]},
		"spec":{"dnsPolicy":"None","containers":[{"name":"app","image":%q}]},"status":{"phase":"Running"}}`
	decoder := kube.NewDecoder(kube.PodFields, new(kube.Siblings))
	before := kube.Decodes()
	var pods []*kube.Pod
	var object *kube.Object
	for _, image := range []string{"web:v1", "web:v1", "web:v2"} {
		object = next(t, decoder, fmt.Sprintf(text, image))
		pod, err := object.Pod()
		require.NoError(t, err)
		assert.Equal(t, image, pod.Spec.Containers[0].Image)
		pods = append(pods, pod)
	}
	assert.EqualValues(t, len(pods), kube.Decodes()-before)
	assert.Same(t, &pods[0].Spec.Containers[0], &pods[1].Spec.Containers[0])
	assert.Nil(t, object.Raw)

	stored, err := json.Marshal(object)
	require.NoError(t, err)
	assert.NotContains(t, string(stored), "dnsPolicy")
	replayed, err := next(t, kube.NewDecoder(kube.Whole, new(kube.Siblings)), string(stored)).Pod()
	require.NoError(t, err)
	assert.Equal(t, pods[2], replayed)
}

func TestANodeKeepsItsLabelsTaintsAndConditions(t *testing.T) {
	object := next(t, kube.NewDecoder(kube.NodeFields, new(kube.Siblings)), `{"metadata":{"labels":{"pool":"a"},"annotations":{"a":"b"}},
		"spec":{"taints":[{"key":"gpu"}]},"status":{"conditions":[{"type":"Ready"}],"images":[{"names":["web"]}]}}`)
	node, err := kube.Decode[corev1.Node](object)
	require.NoError(t, err)
	want := &corev1.Node{}
	want.Labels = map[string]string{"pool": "a"}
	want.Spec.Taints = []corev1.Taint{{Key: "gpu"}}
	want.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady}}
	assert.Equal(t, want, node)
}

func TestReduceKeepsOnlyTheDecodedPart(t *testing.T) {
	type used struct {
		Kept string `json:"kept"`
	}
	object := next(t, kube.NewDecoder(kube.Whole, nil), `{"metadata":{"name":"web"},"kept":"yes","other":"no"}`)
	first, err := kube.Reduce[used](object)
	require.NoError(t, err)
	again, err := kube.Reduce[used](object)
	require.NoError(t, err)
	assert.Same(t, first, again)
	assert.Equal(t, "yes", first.Kept)
	assert.Equal(t, "web", object.Name)
	assert.Nil(t, object.Raw)
}
