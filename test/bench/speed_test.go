package bench

import (
	"bytes"
	"compress/gzip"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-gate/rollout-gate/test/bench/load"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

var shrink = flag.Int("shrink", 1, "divide sizes and waits by this, to try the benchmark quickly")

func shrunk(n int) int { return max(1, n / *shrink) }

// suite holds one method for each kind of work.
type suite struct {
	tools
	table
}

// The works that need the real control plane come last, so that it takes no CPU from the others.
func BenchmarkBesideKubectl(b *testing.B) {
	s := &suite{tools: findTools(b)}
	var finishIdle func(*testing.B)
	s.run(b, "idle", func(*testing.B) { finishIdle = s.startIdle(b) })
	s.run(b, "image", s.image)
	s.run(b, "events", s.events)
	s.run(b, "crash", s.crash)
	s.run(b, "daemonset", s.daemonSet)
	s.run(b, "moving", s.moving)
	s.run(b, "crowd", s.crowd)
	s.run(b, "causes", s.causes)
	s.run(b, "input", s.input)
	s.run(b, "scale", s.scale)
	s.run(b, "one", s.one)
	s.run(b, "exit", s.exit)
	s.run(b, "many", s.many)
	if finishIdle != nil {
		finishIdle(b)
	}
	fmt.Printf("\nOn %s/%s with %d cores:\n\n%s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), &s.table)
	if *shrink > 1 {
		fmt.Println("With -shrink the work is not what the targets are about, so these figures prove nothing.")
	}
}

// run reports a work that breaks off as missed, so that its rows cannot go missing unnoticed.
func (s *suite) run(b *testing.B, name string, work func(*testing.B)) {
	b.Helper()
	if !b.Run(name, work) {
		s.add(false, "The work `"+name+"`", "broke off", "", "", "runs to its end")
	}
}

// passing is a run that must exit with 0.
func (s *suite) passing(b *testing.B, kubeconfig string, program, targets []string) func() usage {
	b.Helper()
	return func() usage { return s.start(b, kubeconfig, program, targets...).exits(0) }
}

func (s *suite) one(b *testing.B) {
	ns := testbed.Shared(b).Namespace(b)
	targets := deployments(b, ns, 1, goodImage)
	runGate := s.passing(b, ns.Kubeconfig, s.gate, targets)
	runKubectl := s.passing(b, ns.Kubeconfig, s.kubectl, targets)
	inTurn(2, runGate, runKubectl) // This warms the page cache and kubectl's own.
	gate, kubectl := inTurn(shrunk(41), runGate, runKubectl)
	s.ratio("One finished Deployment: time", "ms", gate.time, "kubectl", kubectl.time, 0.2)
	s.ratio("One finished Deployment: peak memory", "MiB", gate.memory, "kubectl", kubectl.memory, 0.4)

	runStartup := s.passing(b, ns.Kubeconfig, s.startup, []string{strings.TrimPrefix(targets[0], "deploy/")})
	startup, kubectl := inTurn(shrunk(41), runStartup, runKubectl)
	s.notes = append(s.notes, fmt.Sprintf("The libraries alone take %s and %s for one finished Deployment: %.3g x and %.3g x kubectl's.",
		amount(startup.time, "ms"), amount(startup.memory, "MiB"), startup.time/kubectl.time, startup.memory/kubectl.memory))
}

// many runs kubectl once, since its rate limit makes its time both long and steady.
func (s *suite) many(b *testing.B) {
	ns := testbed.Shared(b).Namespace(b)
	targets := deployments(b, ns, shrunk(200), goodImage)
	kubectl := s.passing(b, ns.Kubeconfig, s.kubectl, targets)()
	gate, _ := inTurn(shrunk(5), s.passing(b, ns.Kubeconfig, s.gate, targets), func() usage { return kubectl })
	work := fmt.Sprintf("%d finished Deployments, by name: time", len(targets))
	s.ratio(work, "ms", gate.time, "kubectl", milliseconds(kubectl.Elapsed), 0.015)
}

func (s *suite) scale(b *testing.B) {
	small := startLoad(b, load.Scenario{Targets: shrunk(200), Pods: 1, Finished: true})
	large := startLoad(b, load.Scenario{Targets: shrunk(2000), Pods: 1, Finished: true})
	base, grown := inTurn(shrunk(3),
		s.passing(b, small.kubeconfig(gateClient), s.gate, small.Targets()),
		s.passing(b, large.kubeconfig(gateClient), s.gate, large.Targets()))
	work := fmt.Sprint(shrunk(2000), " finished Deployments")
	peer := fmt.Sprint(shrunk(200), " of them")
	s.ratio(work+": time", "ms", grown.time, peer, base.time, 12)
	s.ratio(work+": peak memory", "MiB", grown.memory, peer, base.memory, 4)
}

// exit takes the time from when a watch of its own sees the rollout finish.
func (s *suite) exit(b *testing.B) {
	ns := testbed.Shared(b).Namespace(b)
	round := 0
	lateness := func(program []string) func() usage {
		return func() usage {
			round++
			web := testbed.Deployment(fmt.Sprint("web-", round), 1, fmt.Sprintf("web:v%d-unready", round))
			ns.Apply(web)
			pod := ns.AwaitPods(1, testbed.WithImage(web.Spec.Template.Spec.Containers[0].Image))[0]
			ctx, stop := context.WithCancel(b.Context())
			defer stop()
			finished := make(chan time.Time, 1)
			go api.Follow(ctx, ns.Cluster.Client, &appsv1.Deployment{TypeMeta: web.TypeMeta}, func(seen *appsv1.Deployment, _ bool) {
				isWeb := seen.Namespace == ns.Name && seen.Name == web.Name
				if isWeb && seen.Status.AvailableReplicas == 1 && len(finished) == 0 {
					finished <- time.Now()
				}
			})
			waiting := s.start(b, ns.Kubeconfig, program, "deploy/"+web.Name)
			time.Sleep(time.Second) // Both programs are watching well before this ends.
			ns.Behave(pod, "ready")
			used := waiting.exits(0)
			used.Elapsed = used.Ended.Sub(<-finished)
			return used
		}
	}
	gate, kubectl := inTurn(shrunk(7), lateness(s.gate), lateness(s.kubectl))
	later := gate.time - kubectl.time
	s.add(later <= 50, "From the last status change to exit", amount(gate.time, "ms"),
		"kubectl: "+amount(kubectl.time, "ms"), fmt.Sprintf("%+.1f ms", later), "at most +50 ms")
}

// startIdle leaves a gate waiting on a rollout that never moves, while the other works run. It returns the
// function that ends the wait.
func (s *suite) startIdle(b *testing.B) func(*testing.B) {
	b.Helper()
	span := time.Duration(shrunk(360)) * time.Second
	cluster := startLoad(b, load.Scenario{Targets: 1, Pods: 4})
	gate := s.command(b, cluster.kubeconfig(gateClient), slices.Concat(s.gate, cluster.Targets())...)
	require.NoError(b, gate.Start())
	cluster.awaitWatch(gateClient, "pods")
	time.Sleep(3 * time.Second) // The gate lists events only once a rollout has lasted a second.
	start := len(cluster.Traffic(gateClient).Requests)
	var halfway, end float64
	var requests []load.Request
	done := make(chan struct{})
	go func() {
		defer close(done)
		time.Sleep(span / 2)
		halfway = residentMiB(b.Context(), gate.Process.Pid)
		time.Sleep(span / 2)
		end = residentMiB(b.Context(), gate.Process.Pid)
		requests = cluster.Traffic(gateClient).Requests[start:]
		_ = gate.Process.Kill()
		_ = gate.Wait()
	}()
	return func(b *testing.B) {
		b.Helper()
		<-done
		require.Positive(b, min(halfway, end), "the gate must still be waiting")
		all := len(requests)
		others := len(slices.DeleteFunc(requests, func(r load.Request) bool { return r.Verb == "watch" }))
		work := fmt.Sprintf("A wait of %s with no change", span)
		s.add(others == 0, work+": requests", fmt.Sprint(all-others, " watch renewals"), "", fmt.Sprint(others, " others"), "no others")
		s.ratio(work+": memory at the end", "MiB", end, "halfway", halfway, 1.1)
	}
}

// residentMiB is zero for a process that has ended.
func residentMiB(ctx context.Context, pid int) float64 {
	output, _ := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	kibibytes, _ := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	return kibibytes / 1024
}

func (s *suite) image(b *testing.B) {
	s.atMost("The image's binary, compressed", "MB", compressedMB(b), "", maxCompressedMB)
}

const maxCompressedMB = 14

// compressedMB compresses the binary as a registry would its layer. The rest of the image is a few small files.
func compressedMB(t testing.TB) float64 {
	binary, err := os.ReadFile(testbed.Binary(t))
	require.NoError(t, err)
	var layer bytes.Buffer
	compressor := gzip.NewWriter(&layer)
	_, err = compressor.Write(binary)
	require.NoError(t, err)
	require.NoError(t, compressor.Close())
	return float64(layer.Len()) / 1e6
}
