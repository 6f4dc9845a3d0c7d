// Command demo gates a good, a slower, a stalled and a paused rollout on a throwaway control plane, and undoes a bad one.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

// A scene changes Deployment web and gates it.
type scene struct {
	title  string
	image  string
	paused bool
	flags  []string
	// slower gives the new pods metrics that show them slower than the old ones.
	slower  bool
	outcome result.Outcome
}

var scenes = []scene{
	{title: "A good rollout", image: "shop/web:v2-slow.1s", outcome: result.Succeeded},
	{
		title: "A release that is Ready, but slower than the one before", image: "shop/web:v2.1", slower: true,
		flags: []string{"--compare", "--analysis-duration=20s", "--warm-up=1s"}, outcome: result.AnalysisFailed,
	},
	{
		title: "A bad release, undone: its image does not exist", image: "shop/web:v2.2-missing",
		flags: []string{"--fault-grace=3s", "--on-failure=rollback"}, outcome: result.Failed,
	},
	{
		title: "A stalled rollout: the new pods crash while the old ones keep serving", image: "shop/web:v3-crash",
		flags: []string{"--progress-deadline=8s"}, outcome: result.DeadlineExceeded,
	},
	{
		title: "A paused rollout: the deadline stands still until the pause's own limit", image: "shop/web:v4", paused: true,
		flags: []string{"--progress-deadline=3s", "--pause-timeout=6s"}, outcome: result.Paused,
	},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	fmt.Println("Building rollout-gate and starting a control plane on loopback. Its pods and their traffic are simulated.")
	binary, err := testbed.BuildBinary()
	if err != nil {
		return err
	}
	cluster, err := testbed.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	first := web("shop/web:v1")
	if err := cluster.Client.Apply(ctx, first); err != nil {
		return err
	}
	if err := testbed.Eventually(ctx, func(ctx context.Context) error { return cluster.CheckRolledOut(ctx, first) }); err != nil {
		return err
	}
	for _, s := range scenes {
		if err := s.play(ctx, cluster, binary); err != nil {
			return err
		}
	}
	fmt.Println("\nAll ended as they should. Removing the control plane.")
	return nil
}

func web(image string) *appsv1.Deployment {
	deployment := testbed.Deployment("web", 3, image)
	deployment.Namespace = metav1.NamespaceDefault
	return deployment
}

func (s scene) play(ctx context.Context, cluster *testbed.Cluster, binary string) error {
	deployment := web(s.image)
	deployment.Spec.Paused = s.paused
	args := append([]string{"wait", "deploy/web"}, s.flags...)
	if s.slower {
		// The control plane can be built from source, but Prometheus only comes through micromamba.
		if _, err := toolbox.Path(ctx, "prometheus"); err != nil {
			fmt.Printf("\n== %s\n\nSKIPPED: %v\n", s.title, err)
			return nil
		}
		address, stop, err := deploySlower(ctx, cluster, deployment)
		defer stop()
		if err != nil {
			return err
		}
		args = append(args, "--prometheus="+address)
	} else if err := cluster.Client.Apply(ctx, deployment); err != nil {
		return err
	}
	// The demo's deadlines are too short to wait for a controller on a busy machine.
	if err := testbed.Eventually(ctx, func(ctx context.Context) error { return cluster.CheckObserved(ctx, deployment) }); err != nil {
		return err
	}
	fmt.Printf("\n== %s\n\n$ rollout-gate %s\n", s.title, strings.Join(args, " "))
	gate := exec.CommandContext(ctx, binary, args...)
	gate.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig, "TERM=" + os.Getenv("TERM"), "NO_COLOR=" + os.Getenv("NO_COLOR")}
	gate.Stdout, gate.Stderr = os.Stdout, os.Stderr
	if err := gate.Run(); gate.ProcessState.ExitCode() != s.outcome.ExitCode() {
		return errors.Join(fmt.Errorf("the gate should have ended as %s", s.outcome), err)
	}
	fmt.Printf("$ echo $?\n%d\n", gate.ProcessState.ExitCode())
	return nil
}
