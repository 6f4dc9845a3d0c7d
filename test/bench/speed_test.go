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
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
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

// The work that leaves thousands of objects behind comes last.
func BenchmarkBesideKubectl(b *testing.B) {
	s := &suite{tools: findTools(b)}
	b.Run("image", s.image)
	b.Run("one", s.one)
	b.Run("exit", s.exit)
	b.Run("idle", s.idle)
	b.Run("many", s.many)
	b.Run("crowd", s.crowd)
	b.Run("scale", s.scale)
	fmt.Printf("\nMedians on %s/%s with %d cores:\n\n%s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), &s.table)
	if *shrink > 1 {
		fmt.Println("With -shrink the work is not what the targets are about, so these figures prove nothing.")
	}
}

// passing is a run that must exit with 0.
func (s *suite) passing(b *testing.B, ns *testbed.Namespace, program, targets []string) func() usage {
	b.Helper()
	return func() usage { return s.start(b, ns, program, targets...)(0) }
}

func (s *suite) one(b *testing.B) {
	ns := testbed.Shared(b).Namespace(b)
	targets := deployments(b, ns, 1, goodImage)
	runGate, runKubectl := s.passing(b, ns, s.gate, targets), s.passing(b, ns, s.kubectl, targets)
	inTurn(2, runGate, runKubectl) // This warms the page cache and kubectl's own.
	gate, kubectl := inTurn(shrunk(41), runGate, runKubectl)
	s.ratio("One finished Deployment: time", "ms", gate.time, "kubectl", kubectl.time, 0.5)
	s.ratio("One finished Deployment: peak memory", "MiB", gate.memory, "kubectl", kubectl.memory, 0.8)
}

func (s *suite) many(b *testing.B) {
	ns := testbed.Shared(b).Namespace(b)
	targets := deployments(b, ns, shrunk(200), goodImage)
	gate, kubectl := inTurn(shrunk(3), s.passing(b, ns, s.gate, targets), s.passing(b, ns, s.kubectl, targets))
	s.ratio(fmt.Sprintf("%d finished Deployments, by name: time", len(targets)), "ms", gate.time, "kubectl", kubectl.time, 0.025)
}

func (s *suite) scale(b *testing.B) {
	small, large := testbed.Shared(b).Namespace(b), testbed.Shared(b).Namespace(b)
	few, lots := deployments(b, small, shrunk(200), goodImage), deployments(b, large, shrunk(2000), goodImage)
	base, grown := inTurn(shrunk(11), s.passing(b, small, s.gate, few), s.passing(b, large, s.gate, lots))
	work, peer := fmt.Sprint(len(lots), " finished Deployments"), fmt.Sprint(len(few), " of them")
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
				if seen.Namespace == ns.Name && seen.Name == web.Name && seen.Status.AvailableReplicas == 1 && len(finished) == 0 {
					finished <- time.Now()
				}
			})
			wait := s.start(b, ns, program, "deploy/"+web.Name)
			time.Sleep(2 * time.Second) // Both programs are watching well before this ends.
			ns.Behave(pod, "ready")
			used := wait(0)
			used.Elapsed = used.Ended.Sub(<-finished)
			return used
		}
	}
	gate, kubectl := inTurn(shrunk(11), lateness(s.gate), lateness(s.kubectl))
	s.add(gate.time-kubectl.time <= 50, "From the last status change to exit", fmt.Sprintf("%.1f ms", gate.time),
		fmt.Sprintf("kubectl: %.1f ms", kubectl.time), fmt.Sprintf("%+.1f ms", gate.time-kubectl.time), "at most +50 ms")
}

// crowd follows a rollout that stalls, since a finished one reads no pods at all.
func (s *suite) crowd(b *testing.B) {
	var kibibytes [2][]float64
	stalling := func(side, others int) func() usage {
		ns, counter := counted(b, testbed.Shared(b).Namespace(b))
		unrelatedPods(b, ns, others)
		target := deployments(b, ns, 1, stuckImage)[0]
		return func() usage {
			before := counter.Bytes()
			used := s.start(b, ns, s.gate, target, "--progress-deadline=2s")(result.DeadlineExceeded.ExitCode())
			kibibytes[side] = append(kibibytes[side], float64(counter.Bytes()-before)/1024)
			return used
		}
	}
	alone, crowded := inTurn(shrunk(5), stalling(0, 0), stalling(1, shrunk(5000)))
	work := fmt.Sprintf("One target among %d other pods", shrunk(5000))
	s.ratio(work+": bytes read", "KiB", median(kibibytes[1]), "alone", median(kibibytes[0]), 1.2)
	s.ratio(work+": peak memory", "MiB", crowded.memory, "alone", alone.memory, 1.2)
}

func (s *suite) idle(b *testing.B) {
	ns, counter := counted(b, testbed.Shared(b).Namespace(b))
	gate := s.command(b, ns, append(s.gate, deployments(b, ns, 1, stuckImage)[0], "--progress-deadline=1h")...)
	require.NoError(b, gate.Start())
	defer func() { _, _ = gate.Process.Kill(), gate.Wait() }()
	settle(ns, counter)
	start, span := len(counter.Requests()), time.Duration(shrunk(360))*time.Second
	time.Sleep(span / 2)
	halfway := residentMiB(b, gate.Process.Pid)
	time.Sleep(span / 2)
	require.Positive(b, counter.Watches(), "the gate must still be waiting")
	requests := counter.Requests()[start:]
	others, work := len(beyondWatches(requests)), fmt.Sprintf("A wait of %s with no change", span)
	s.add(others == 0, work+": requests", fmt.Sprint(len(requests)-others, " watch renewals"), "", fmt.Sprint(others, " others"), "no others")
	s.ratio(work+": memory at the end", "MiB", residentMiB(b, gate.Process.Pid), "halfway", halfway, 1.1)
}

func residentMiB(b *testing.B, pid int) float64 {
	b.Helper()
	output, err := exec.CommandContext(b.Context(), "ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	require.NoError(b, err)
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	require.NoError(b, err)
	return kibibytes / 1024
}

// image compresses the binary as a registry would its layer. That needs no container engine, and the rest
// of the image is a few small files.
func (s *suite) image(b *testing.B) {
	binary, err := os.ReadFile(s.gate[0])
	require.NoError(b, err)
	var layer bytes.Buffer
	compressor := gzip.NewWriter(&layer)
	_, err = compressor.Write(binary)
	require.NoError(b, err)
	require.NoError(b, compressor.Close())
	megabytes := float64(layer.Len()) / 1e6
	s.add(megabytes < 20, "The image's binary, compressed", fmt.Sprintf("%.1f MB", megabytes), "", "", "under 20 MB")
}
