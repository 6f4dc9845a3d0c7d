package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

// A controlPlane is the processes behind a cluster that the testbed started.
type controlPlane struct {
	etcdPort, peerPort, apiPort  string
	etcd, apiServer, controllers *Daemon
	kubelet                      *kubelet.Kubelet
}

// Start runs etcd, the API server, the controller manager and a stand-in kubelet with two nodes.
// The caller must [Cluster.Stop] it.
func Start(ctx context.Context) (*Cluster, error) {
	folder, err := os.MkdirTemp("", "testbed-")
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{folder: folder, plane: &controlPlane{}}
	for _, step := range []func(context.Context) error{
		cluster.prepare, cluster.startEtcd, cluster.StartAPIServer, cluster.startKubelet, cluster.StartControllers,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, cluster.Stop())
		}
	}
	return cluster, nil
}

// Stop ends whatever [Start] started and removes the cluster's files.
func (c *Cluster) Stop() error {
	if c.plane != nil {
		if c.plane.kubelet != nil {
			c.plane.kubelet.Stop()
		}
		c.StopControllers()
		c.StopAPIServer()
		c.plane.etcd.Stop()
	}
	return os.RemoveAll(c.folder)
}

// prepare chooses ports and writes credentials.
func (c *Cluster) prepare(context.Context) (err error) {
	for _, port := range []*string{&c.plane.etcdPort, &c.plane.peerPort, &c.plane.apiPort} {
		if *port, err = FreePort(); err != nil {
			return err
		}
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"})
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		"server.crt": certificate, "server.key": key, "signing.key": signingKey,
		"audit-policy.json": []byte(auditPolicy),
		"tokens.csv":        []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(filepath.Join(c.folder, name), content, 0o600); err != nil {
			return err
		}
	}
	return c.connect(&rest.Config{
		Host: "https://127.0.0.1:" + c.plane.apiPort, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
	})
}

func (c *Cluster) startTool(ctx context.Context, program string, args ...string) (*Daemon, error) {
	path, err := toolbox.Path(ctx, program)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(context.WithoutCancel(ctx), path, args...)
	command.Dir = c.folder
	command.Env = []string{"GOGC=400", "ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}
	return StartDaemon(command, filepath.Join(c.folder, program+".log"))
}

func (c *Cluster) startEtcd(ctx context.Context) (err error) {
	clients, peers := "http://127.0.0.1:"+c.plane.etcdPort, "http://127.0.0.1:"+c.plane.peerPort
	c.plane.etcd, err = c.startTool(ctx, "etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	if err != nil {
		return err
	}
	return c.plane.etcd.Await(ctx, func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+c.plane.etcdPort)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

// StartAPIServer starts the API server, at the same address each time, and waits until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) (err error) {
	c.plane.apiServer, err = c.startTool(ctx, "kube-apiserver",
		"--etcd-servers=http://127.0.0.1:"+c.plane.etcdPort,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+c.plane.apiPort,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=testbed", "--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key",
		"--audit-policy-file=audit-policy.json", "--audit-log-path=audit.log",
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		"--kubelet-preferred-address-types=InternalIP")
	if err != nil {
		return err
	}
	return c.plane.apiServer.Await(ctx, func(ctx context.Context) error {
		return c.Client.REST.Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// StopAPIServer kills the API server. What it stored survives.
func (c *Cluster) StopAPIServer() { c.plane.apiServer.Stop() }

// StartControllers starts the controller manager and waits until it reconciles.
func (c *Cluster) StartControllers(ctx context.Context) (err error) {
	c.plane.controllers, err = c.startTool(ctx, "kube-controller-manager",
		"--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000",
		"--controllers=deployment,replicaset,statefulset,daemonset,job,cronjob,ttl-after-finished,garbagecollector,resourcequota")
	if err != nil {
		return err
	}
	probe := Deployment("controller-probe", 0, "probe")
	probe.Namespace = metav1.NamespaceSystem
	err = c.plane.controllers.Await(ctx, func(ctx context.Context) error {
		if err := c.Client.Apply(ctx, probe); err != nil {
			return err
		}
		return c.CheckRolledOut(ctx, probe)
	})
	if err != nil {
		return err
	}
	return c.Client.Delete(ctx, probe, metav1.DeleteOptions{})
}

// StopControllers kills the controller manager, so that no workload's status changes.
func (c *Cluster) StopControllers() { c.plane.controllers.Stop() }

func (c *Cluster) startKubelet(ctx context.Context) error {
	c.plane.kubelet = kubelet.Start(ctx, c.Client)
	for i := range DefaultNodes {
		if err := c.addNode(ctx, c.node(fmt.Sprintf("node-%d", i), DefaultPool)); err != nil {
			return err
		}
	}
	return nil
}
