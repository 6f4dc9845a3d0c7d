package faults

import (
	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

const (
	oldImage = "web:v1"
	// steadyImage makes a rollout last long enough for faults to strike it.
	steadyImage = "web:v2-slow.5s"
	stuckImage  = "web:v2-unready"
)

// scenario is a rollout whose right verdict is known.
type scenario struct {
	name string
	// before is rolled out first, if set. The gate then judges the change to after.
	before, after api.Object
	flags         []string
	// stalls gives the run a short deadline, which it is meant to reach.
	stalls bool
	// needsPods says that only the pods show the verdict, so the permission to read them must stay.
	needsPods bool
	// meanwhile happens once the gate has seen the rollout.
	meanwhile func(*trial)
	want      result.Outcome
}

func deployment(image string) api.Object  { return testbed.Deployment("web", 2, image) }
func statefulSet(image string) api.Object { return testbed.StatefulSet("web", 2, image) }
func daemonSet(image string) api.Object   { return testbed.DaemonSet("web", image) }

func unprobed(image string) api.Object {
	web := testbed.Deployment("web", 1, image)
	web.Spec.Template.Spec.Containers[0].ReadinessProbe = nil
	return web
}

func paused(image string) api.Object {
	web := testbed.Deployment("web", 2, image)
	web.Spec.Paused = true
	return web
}

func update(name string, kind func(string) api.Object, image string, want result.Outcome, flags ...string) scenario {
	return scenario{name: name, before: kind(oldImage), after: kind(image), want: want, flags: flags, stalls: want == result.DeadlineExceeded}
}

func (s scenario) seenInPods() scenario {
	s.needsPods = true
	return s
}

func (s scenario) then(meanwhile func(*trial)) scenario {
	s.meanwhile = meanwhile
	return s
}

// Their number shares no factor with that of the faults, so that consecutive seeds reach every pair.
var scenarios = []scenario{
	update("steady Deployment", deployment, steadyImage, result.Succeeded),
	update("stalled Deployment", deployment, stuckImage, result.DeadlineExceeded),
	update("steady StatefulSet", statefulSet, steadyImage, result.Succeeded),
	update("crash loop", deployment, "web:v2-crash", result.Failed, "--fault-grace=8s").seenInPods(),
	update("steady DaemonSet", daemonSet, steadyImage, result.Succeeded),
	update("stalled StatefulSet", statefulSet, stuckImage, result.DeadlineExceeded),
	{name: "Job that completes", after: testbed.Job("web", "web:v2-work.8s"), want: result.Succeeded},
	{name: "Job that fails", after: testbed.Job("web", "web:v2-crash.8s"), want: result.Failed},
	{
		name: "pause and resume", before: deployment(oldImage), after: paused(steadyImage), want: result.Succeeded,
		meanwhile: func(t *trial) { t.ns.Patch(t.after, `{"spec": {"paused": false}}`) },
	},
	{
		name: "endless pause", before: deployment(oldImage), after: paused(steadyImage), want: result.Paused,
		flags: []string{"--pause-timeout=8s"},
	},
	update("crash that heals", deployment, "web:v2-crash-recover.3", result.Succeeded).seenInPods(),
	update("crash loop with no probe", unprobed, "web:v2-crash.2s", result.Failed, "--fault-grace=8s").seenInPods(),
	update("missing image", deployment, "web:v2-missing", result.Failed, "--fault-grace=8s").seenInPods(),
	update("stalled DaemonSet", daemonSet, stuckImage, result.DeadlineExceeded),
	update("flapping pods", deployment, "web:v2-flap.1s", result.TimedOut, "--stable-for=1h", "--timeout=12s"),
	update("superseded by a good revision", deployment, stuckImage, result.Superseded).
		then(func(t *trial) { t.ns.SetImage(t.after, "web:v3") }),
	update("deleted", deployment, stuckImage, result.Failed).then(func(t *trial) { t.ns.Delete(t.after) }),
	update("server gone for good", deployment, stuckImage, result.Unreachable, "--outage-timeout=15s").
		then(func(t *trial) { t.proxy.GoDown() }),
	update("all permissions withdrawn", deployment, stuckImage, result.Error).then(func(t *trial) { t.restrict() }),
}
