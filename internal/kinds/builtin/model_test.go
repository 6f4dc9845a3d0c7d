package builtin_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
)

// behavior is what the pods of the new revision do.
type behavior int

const (
	works behavior = iota
	neverCreated
	neverStarts
	neverReady
	lacksImage
	// diesUnprobed is Ready for each of its short runs.
	diesUnprobed
	// diesProbed passes its probe in each of its short runs but the first.
	diesProbed
	behaviorCount
)

// A dying container runs for runSeconds of every cycleSeconds, which allows for the kubelet's shortest back-off.
const (
	runSeconds   = 2
	cycleSeconds = 12
	longAgo      = -24 * 60 * 60
)

type fields = map[string]any

// model is a workload in mid-update, in whole seconds. Its controller is bolder than any real one: it may replace
// an old pod whatever the state of the new ones, so that it covers every strategy.
type model struct {
	t        *testing.T
	random   *rand.Rand
	kind     string
	behavior behavior
	// toleratesLoss says that a DaemonSet still counts the nodes that are not ready.
	toleratesLoss bool

	now      int
	replicas int
	nodes    []*modelNode
	pods     []*modelPod
	serial   int
	// decoded lets an unchanged object keep its identity, as it does in the gate's store.
	decoded map[string]*kube.Object
}

type modelNode struct {
	name      string
	down      bool
	changedAt int
}

type modelPod struct {
	name      string
	uid       string
	node      *modelNode
	updated   bool
	createdAt int
}

func newModel(t *testing.T, random *rand.Rand) *model {
	m := &model{
		t: t, random: random, decoded: map[string]*kube.Object{},
		kind:          []string{"Deployment", "StatefulSet", "DaemonSet"}[random.IntN(3)],
		behavior:      behavior(random.IntN(int(behaviorCount))),
		toleratesLoss: random.IntN(2) == 0,
		replicas:      1 + random.IntN(3),
	}
	m.now = longAgo
	for range m.replicas {
		m.addNode()
	}
	m.createPods(false)
	m.now = 0
	return m
}

func (m *model) addNode() {
	m.serial++
	m.nodes = append(m.nodes, &modelNode{name: fmt.Sprint("node-", m.serial), changedAt: m.now})
}

// step lets a second pass, in which something may happen.
func (m *model) step() {
	m.now++
	switch event := m.random.IntN(20); {
	case event == 0:
		m.replicas = m.random.IntN(5)
	case event == 1:
		m.addNode()
	case event == 2 && len(m.nodes) > 0:
		gone := m.nodes[m.random.IntN(len(m.nodes))]
		m.nodes = slices.DeleteFunc(m.nodes, func(node *modelNode) bool { return node == gone })
		m.pods = slices.DeleteFunc(m.pods, func(pod *modelPod) bool { return pod.node == gone })
	case event <= 4 && len(m.nodes) > 0:
		node := m.nodes[m.random.IntN(len(m.nodes))]
		node.down = !node.down
		node.changedAt = m.now
	case event == 5 && len(m.pods) > 0:
		evicted := m.random.IntN(len(m.pods))
		m.pods = slices.Delete(m.pods, evicted, evicted+1)
	case event <= 12:
		if old := slices.IndexFunc(m.pods, func(pod *modelPod) bool { return !pod.updated && m.counts(pod.node) }); old >= 0 {
			m.pods = slices.Delete(m.pods, old, old+1)
		}
	}
	// The controller sometimes takes a moment.
	if m.random.IntN(3) > 0 {
		m.removeSurplus()
		if m.behavior != neverCreated {
			m.createPods(true)
		}
	}
}

// counts reports whether the controller takes the node's pod into account.
func (m *model) counts(node *modelNode) bool { return node == nil || !node.down || m.toleratesLoss }

func (m *model) removeSurplus() {
	switch m.kind {
	case "Deployment":
		m.pods = m.pods[:min(len(m.pods), m.replicas)]
	case "StatefulSet":
		m.pods = slices.DeleteFunc(m.pods, func(pod *modelPod) bool { return pod.name >= fmt.Sprint("web-", m.replicas) })
	}
}

func (m *model) createPods(updated bool) {
	create := func(name string, node *modelNode) {
		m.serial++
		m.pods = append(m.pods, &modelPod{name: name, uid: fmt.Sprint(m.serial), node: node, updated: updated, createdAt: m.now})
	}
	switch m.kind {
	case "Deployment":
		for len(m.pods) < m.replicas {
			create(fmt.Sprint("web-", m.serial), nil)
		}
	case "StatefulSet":
		for ordinal := range m.replicas {
			name := fmt.Sprint("web-", ordinal)
			if !slices.ContainsFunc(m.pods, func(pod *modelPod) bool { return pod.name == name }) {
				create(name, nil)
			}
		}
	case "DaemonSet":
		for _, node := range m.nodes {
			if m.counts(node) && !slices.ContainsFunc(m.pods, func(pod *modelPod) bool { return pod.node == node }) {
				create(fmt.Sprint("web-", m.serial), node)
			}
		}
	}
}

func timestamp(second int) string {
	return workloadtest.Now.Add(time.Duration(second) * time.Second).Format(time.RFC3339)
}

// container returns what the kubelet last reported of a pod's container, which is nil if it has reported nothing.
func (m *model) container(pod *modelPod) (status fields, ready bool) {
	lost := pod.node != nil && pod.node.down
	age := m.now - pod.createdAt
	if lost {
		age = pod.node.changedAt - pod.createdAt
	}
	does := works
	if pod.updated {
		does = m.behavior
	}
	if age < 1 || does == neverStarts {
		return nil, false
	}
	status = fields{"name": "app", "state": fields{"running": fields{"startedAt": timestamp(pod.createdAt)}}}
	ready = does == works
	switch does {
	case lacksImage:
		status["state"] = fields{"waiting": fields{"reason": "ImagePullBackOff"}}
	case diesUnprobed, diesProbed:
		restarts := age / cycleSeconds
		started := pod.createdAt + restarts*cycleSeconds
		runFrom := func(start int) fields {
			return fields{"terminated": fields{"exitCode": 1, "startedAt": timestamp(start), "finishedAt": timestamp(start + runSeconds)}}
		}
		status["restartCount"] = restarts
		status["state"] = runFrom(started)
		if restarts > 0 {
			status["lastState"] = runFrom(started - cycleSeconds)
		}
		if age%cycleSeconds < runSeconds {
			status["state"] = fields{"running": fields{"startedAt": timestamp(started)}}
			ready = does == diesUnprobed || restarts > 0
		}
	}
	return status, ready && !lost
}

func (m *model) template(updated bool) fields {
	container := fields{"name": "app", "image": "web:" + hashOf(updated), "readinessProbe": fields{}}
	if updated && m.behavior == diesUnprobed {
		delete(container, "readinessProbe")
	}
	return fields{"metadata": fields{"labels": fields{"app": "web"}}, "spec": fields{"containers": []fields{container}}}
}

func hashOf(updated bool) string {
	if updated {
		return "2"
	}
	return "1"
}

func (m *model) decode(object fields) *kube.Object {
	text, err := json.Marshal(object)
	require.NoError(m.t, err)
	if m.decoded[string(text)] == nil {
		decoded := new(kube.Object)
		require.NoError(m.t, json.Unmarshal(text, decoded))
		m.decoded[string(text)] = decoded
	}
	return m.decoded[string(text)]
}

func ownedBy(name, uid string) []fields {
	return []fields{{"name": name, "uid": uid, "controller": true}}
}

func (m *model) podObject(pod *modelPod) *kube.Object {
	hash := hashOf(pod.updated)
	metadata := fields{
		"name": pod.name, "uid": pod.uid, "creationTimestamp": timestamp(pod.createdAt), "ownerReferences": ownedBy("web", "web-uid"),
		"labels": fields{"app": "web", "pod-template-hash": hash, "controller-revision-hash": hash, "pod-template-generation": hash},
	}
	if m.kind == "Deployment" {
		metadata["ownerReferences"] = ownedBy("web-"+hash, hash)
	}
	spec, _ := m.template(pod.updated)["spec"].(fields)
	if pod.node != nil {
		spec["nodeName"] = pod.node.name
	}
	container, ready := m.container(pod)
	status := fields{"conditions": []fields{{"type": "Ready", "status": conditionStatus(ready)}}}
	if container != nil {
		status["containerStatuses"] = []fields{container}
	}
	return m.decode(fields{"metadata": metadata, "spec": spec, "status": status})
}

func conditionStatus(holds bool) string {
	if holds {
		return "True"
	}
	return "False"
}

// surroundings returns the objects around the workload, by their resource's plural.
func (m *model) surroundings() map[string][]*kube.Object {
	objects := map[string][]*kube.Object{}
	add := func(plural string, object *kube.Object) { objects[plural] = append(objects[plural], object) }
	for _, pod := range m.pods {
		add("pods", m.podObject(pod))
	}
	for _, node := range m.nodes {
		ready := fields{"type": "Ready", "status": conditionStatus(!node.down), "lastTransitionTime": timestamp(node.changedAt)}
		add("nodes", m.decode(fields{"metadata": fields{"name": node.name}, "status": fields{"conditions": []fields{ready}}}))
	}
	for i, updated := range []bool{false, true} {
		hash := hashOf(updated)
		metadata := fields{
			"name": hash, "ownerReferences": ownedBy("web", "web-uid"), "labels": fields{"app": "web", "controller-revision-hash": hash},
			"annotations": fields{"deployment.kubernetes.io/revision": hash},
		}
		spec := fields{"template": m.template(updated)}
		if m.kind == "Deployment" {
			metadata["name"] = "web-" + hash
			add("replicasets", m.decode(fields{"metadata": metadata, "spec": spec}))
		} else {
			add("controllerrevisions", m.decode(fields{"metadata": metadata, "revision": i + 1, "data": fields{"spec": spec}}))
		}
	}
	for _, list := range objects {
		slices.SortFunc(list, func(a, b *kube.Object) int { return strings.Compare(a.Name, b.Name) })
	}
	return objects
}

// workload returns the workload with the status that its controller would write now.
func (m *model) workload() *kube.Object {
	var total, updated, available, misscheduled, desired int
	for _, pod := range m.pods {
		if !m.counts(pod.node) {
			misscheduled++
			continue
		}
		total++
		if pod.updated {
			updated++
		}
		if _, ready := m.container(pod); ready {
			available++
		}
	}
	for _, node := range m.nodes {
		if m.counts(node) {
			desired++
		}
	}
	return m.decode(fields{
		"metadata": fields{"name": "web", "uid": "web-uid", "generation": 2, "annotations": fields{
			"deployment.kubernetes.io/revision": "2", "deprecated.daemonset.template.generation": "2",
		}},
		"spec": fields{"replicas": m.replicas, "selector": fields{"matchLabels": fields{"app": "web"}}, "template": m.template(true)},
		// Each reader takes the fields of its own kind.
		"status": fields{
			"observedGeneration": 2, "currentRevision": "1", "updateRevision": "2",
			"replicas": total, "updatedReplicas": updated, "readyReplicas": available, "availableReplicas": available,
			"desiredNumberScheduled": desired, "currentNumberScheduled": total, "updatedNumberScheduled": updated,
			"numberReady": available, "numberAvailable": available, "numberMisscheduled": misscheduled,
		},
	})
}

// wantsNone reports whether the workload is scaled to zero, or its node pool is empty. Nodes that are down and run
// none of its pods look like an empty pool to a caller that may not list nodes.
func (m *model) wantsNone(denied []string) bool {
	if m.kind != "DaemonSet" {
		return m.replicas == 0
	}
	hidden := slices.Contains(denied, "nodes") && len(m.pods) == 0 && !slices.ContainsFunc(m.nodes, m.counts)
	return len(m.nodes) == 0 || hidden
}
