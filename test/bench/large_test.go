package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/bench/load"
)

const (
	// eventRate is the number of changes that the load source plays per second.
	eventRate = 1000
	// maxLateness is how long after the end of a rollout, or of a grace, the gate may exit.
	maxLateness = 2 * time.Second
	// maxNodeRequests allows for a list of 5,000 nodes in ten pages, and a watch with its renewals.
	maxNodeRequests = 15
	// maxCauseRequests bounds the requests for events and logs, whatever the number of pods.
	maxCauseRequests = 40
)

// startGate starts the gate on all of the cluster's targets, and returns once it watches their pods.
func (s *suite) startGate(b *testing.B, cluster loadCluster, flags ...string) *process {
	b.Helper()
	gate := s.start(b, cluster.kubeconfig(gateClient), s.gate, append(cluster.Targets(), flags...)...)
	cluster.awaitWatch(gateClient, "pods")
	return gate
}

// startKubectl returns once kubectl watches the cluster's only target. It reads no pods.
func (s *suite) startKubectl(b *testing.B, cluster loadCluster, resource string) *process {
	b.Helper()
	kubectl := s.start(b, cluster.kubeconfig(kubectlClient), s.kubectl, cluster.Targets()...)
	cluster.awaitWatch(kubectlClient, resource)
	return kubectl
}

func (s *suite) startFloor(b *testing.B, cluster loadCluster) *process {
	b.Helper()
	config := cluster.Config(floorClient)
	pods := config.Host + "/api/v1/namespaces/" + load.Namespace + "/pods"
	floor := s.start(b, "", s.floor, pods, config.BearerToken, string(config.CAData))
	cluster.awaitWatch(floorClient, "pods")
	return floor
}

// microsecondsPerEvent divides all of a program's CPU time, its start and first list included.
func microsecondsPerEvent(used usage, traffic load.Traffic) float64 {
	return float64(used.CPU.Microseconds()) / float64(traffic.WatchEvents)
}

func (s *suite) events(b *testing.B) {
	small := startLoad(b, load.Scenario{Targets: 1, Pods: shrunk(500), Rate: eventRate})
	gate := s.startGate(b, small)
	small.Play(b.Context())
	smallCost := microsecondsPerEvent(gate.exits(0), small.Traffic(gateClient))

	large := startLoad(b, load.Scenario{Targets: 1, Pods: shrunk(5000), Rate: eventRate})
	gate = s.startGate(b, large)
	floor := s.startFloor(b, large)
	kubectl := s.startKubectl(b, large, "deployments")
	large.Play(b.Context())
	used := gate.exits(0)
	traffic := large.Traffic(gateClient)
	cost := microsecondsPerEvent(used, traffic)
	floorCost := microsecondsPerEvent(floor.exits(0), large.Traffic(floorClient))

	work := fmt.Sprint("A rollout of ", shrunk(5000), " pods")
	s.ratio(work+": CPU per event", "µs", cost, fmt.Sprint(shrunk(500), " pods"), smallCost, 1.5)
	s.ratio(work+": CPU per event", "µs", cost, "the floor", floorCost, 3)
	s.atMost(work+": peak memory", "MiB", used.peakMiB(), "kubectl: "+amount(kubectl.exits(0).peakMiB(), "MiB"), 100)
	s.atMost(work+": logs read", "", float64(traffic.Count("pods/log")), "", 0)
}

// crash has every pod's replacement crash. The last of them to start is the last progress, and begins the grace.
func (s *suite) crash(b *testing.B) {
	const grace = 2 * time.Second
	cluster := startLoad(b, load.Scenario{Targets: 1, Pods: shrunk(5000), BatchPercent: 100, Rate: 2 * eventRate})
	gate := s.startGate(b, cluster, "--fault-grace="+grace.String(), "--timeout=70s")
	cluster.Stall(b.Context(), load.Crash)
	graceEnds := time.Now().Add(grace)
	cluster.Report(b.Context(), load.Crash)
	used := gate.exits(result.Failed.ExitCode())
	require.Contains(b, gate.printed(), result.ReasonCrashLoopBackOff)

	work := fmt.Sprint(shrunk(5000), " crashing pods")
	late := milliseconds(used.Ended.Sub(graceEnds))
	s.atMost(work+": from the end of the grace to `Failed`", "ms", late, "", milliseconds(maxLateness))
	requests := cluster.Traffic(gateClient).Count("events", "pods/log")
	s.atMost(work+": requests for events and logs", "", float64(requests), "", maxCauseRequests)
}

func (s *suite) daemonSet(b *testing.B) {
	cluster := startLoad(b, load.Scenario{Targets: 1, Pods: shrunk(5000), DaemonSet: true, BatchPercent: 10, Rate: eventRate})
	gate := s.startGate(b, cluster)
	kubectl := s.startKubectl(b, cluster, "daemonsets")
	ended := cluster.Play(b.Context())
	used := gate.exits(0)

	work := fmt.Sprint("A DaemonSet on ", shrunk(5000), " nodes")
	comparison := "kubectl: " + amount(milliseconds(kubectl.exits(0).Ended.Sub(ended)), "ms")
	s.atMost(work+": from its end to exit", "ms", milliseconds(used.Ended.Sub(ended)), comparison, milliseconds(maxLateness))
	s.atMost(work+": requests for nodes", "", float64(cluster.Traffic(gateClient).Count("nodes")), "", maxNodeRequests)
	s.atMost(work+": peak memory", "MiB", used.peakMiB(), "", 100)
}

func (s *suite) moving(b *testing.B) {
	cluster := startLoad(b, load.Scenario{Targets: shrunk(1000), Pods: 4, BatchPercent: 50, Rate: eventRate})
	gate := s.startGate(b, cluster)
	ended := cluster.Play(b.Context())
	used := gate.exits(0)

	work := fmt.Sprint(shrunk(1000), " moving Deployments of 4 pods")
	s.atMost(work+": peak memory", "MiB", used.peakMiB(), "", 120)
	s.atMost(work+": from their end to exit", "ms", milliseconds(used.Ended.Sub(ended)), "", milliseconds(maxLateness))
}

func (s *suite) crowd(b *testing.B) {
	megabytesRead := func(scenario load.Scenario) (float64, int) {
		cluster := startLoad(b, scenario)
		gate := s.startGate(b, cluster)
		cluster.Play(b.Context())
		gate.exits(0)
		traffic := cluster.Traffic(gateClient)
		return float64(traffic.Bytes) / 1e6, traffic.UnrelatedPods
	}
	scenario := load.Scenario{Targets: 10, Pods: 4, UnrelatedPods: shrunk(10_000), Rate: eventRate}
	oneKey, _ := megabytesRead(scenario)
	scenario.TwoKeys = true
	twoKeys, _ := megabytesRead(scenario)
	scenario.Targets = 60
	_, unrelated := megabytesRead(scenario)

	among := fmt.Sprint(" targets on two label keys, among ", scenario.UnrelatedPods, " other pods")
	s.ratio("10"+among+": bytes read", "MB", twoKeys, "on one key", oneKey, 1.5)
	s.atMost("60"+among+": other pods read", "", float64(unrelated), "", 0)
}

func (s *suite) causes(b *testing.B) {
	const giveUp = 6 * time.Second
	var delays []float64
	for _, fault := range load.Faults {
		cluster := startLoad(b, load.Scenario{Targets: 1, Pods: 4})
		gate := s.startGate(b, cluster)
		cluster.Stall(b.Context(), fault)
		time.Sleep(time.Second)
		require.NotContains(b, gate.printed(), fault.Shown)
		reported := cluster.Report(b.Context(), fault)
		for !strings.Contains(gate.printed(), fault.Shown) && time.Since(reported) < giveUp {
			time.Sleep(time.Millisecond)
		}
		delays = append(delays, milliseconds(time.Since(reported)))
		gate.kill()
		if delays[len(delays)-1] >= milliseconds(giveUp) {
			b.Logf("%s was not shown:\n%s", fault.Name, gate.printed())
		}
	}
	worst := slices.Max(delays)
	work := fmt.Sprint("From the cluster's report to showing each of ", len(delays), " causes")
	s.atMost(work+": median", "ms", median(delays), "", 1000)
	s.atMost(work+": worst ("+load.Faults[slices.Index(delays, worst)].Name+")", "ms", worst, "", 5000)
}
