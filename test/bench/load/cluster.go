// Package load is a stand-in API server that plays rollouts too large for a real control plane on a small machine.
// It serves TLS and HTTP/2 on loopback, and counts what each client asks for and is sent.
package load

import (
	"cmp"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

const (
	// Namespace holds every namespaced object.
	Namespace = "load"
	// CrashLog is the log of every container.
	CrashLog = "panic: the orders table has no column discount"

	tokenPrefix     = "load-token-of-"
	unrelatedPrefix = "unrelated-"
)

// Scenario describes a cluster in which a rollout from revision 1 to revision 2 has just begun.
type Scenario struct {
	// Targets is the number of workloads, and Pods the number of replicas of each.
	Targets int
	Pods    int
	// DaemonSet makes the workloads DaemonSets, with a node for each replica. Otherwise they are Deployments.
	DaemonSet bool
	// TwoKeys makes every other workload select its pods by another label key.
	TwoKeys bool
	// UnrelatedPods is the number of pods that use the same label keys, and belong to no target.
	UnrelatedPods int
	// Finished starts the cluster with the rollout over.
	Finished bool
	// BatchPercent is the share of a workload's pods that is replaced at a time. The default is 25.
	BatchPercent int
	// Rate is the number of changes played per second. Zero is as fast as possible.
	Rate int
}

// Cluster is a running server.
type Cluster struct {
	scenario  Scenario
	server    *httptest.Server
	store     *store
	workloads []*workload
	played    chan struct{}

	mu      sync.Mutex
	traffic map[string]Traffic
	pages   map[string]listPage
}

// Start serves the scenario's first state. The caller must close the cluster.
func Start(scenario Scenario) *Cluster {
	c := &Cluster{
		scenario: scenario,
		store:    newStore(),
		played:   make(chan struct{}),
		traffic:  map[string]Traffic{},
		pages:    map[string]listPage{},
	}
	if scenario.DaemonSet {
		for i := range scenario.Pods {
			c.store.put("nodes", newNode(i))
		}
	}
	for i := range scenario.Targets {
		w := newWorkload(scenario, c.store, fmt.Sprint("web-", i), labelKey(scenario, i))
		w.start()
		c.workloads = append(c.workloads, w)
	}
	for i := range scenario.UnrelatedPods {
		other := newWorkload(scenario, c.store, fmt.Sprint(unrelatedPrefix, i), labelKey(scenario, i))
		c.store.put("pods", other.pod(oldRevision, 0, ready))
	}
	c.server = httptest.NewUnstartedServer(c.routes())
	c.server.EnableHTTP2 = true
	c.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	c.server.StartTLS()
	return c
}

func labelKey(scenario Scenario, i int) string {
	if scenario.TwoKeys && i%2 == 1 {
		return "app.kubernetes.io/name"
	}
	return "app"
}

// Close ends every connection.
func (c *Cluster) Close() {
	c.server.CloseClientConnections()
	c.server.Close()
}

// Config is how a client reaches the cluster. Its traffic is counted under the given name.
func (c *Cluster) Config(client string) *rest.Config {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.server.Certificate().Raw})
	return &rest.Config{
		Host:            c.server.URL,
		BearerToken:     tokenPrefix + client,
		TLSClientConfig: rest.TLSClientConfig{CAData: authority},
	}
}

// Targets names the workloads as kubectl takes them.
func (c *Cluster) Targets() []string {
	prefix := "deploy/"
	if c.scenario.DaemonSet {
		prefix = "ds/"
	}
	var targets []string
	for _, w := range c.workloads {
		targets = append(targets, prefix+w.name)
	}
	return targets
}

// Play takes every workload to the end of a healthy rollout, batch by batch. It returns the time of the last change.
func (c *Cluster) Play(ctx context.Context) time.Time {
	defer close(c.played)
	pace := c.newPacer(ctx)
	for first := 0; first < c.scenario.Pods; first += c.batchSize() {
		for _, w := range c.workloads {
			w.replace(first, min(first+c.batchSize(), c.scenario.Pods), pace)
		}
	}
	return time.Now()
}

// Stall creates the first batch of new pods, and takes them to the last stage before the fault.
func (c *Cluster) Stall(ctx context.Context, fault Fault) {
	pace := c.newPacer(ctx)
	for _, w := range c.workloads {
		if fault.lastStage != absent {
			w.create(0, c.batchSize(), fault.lastStage, pace)
		}
	}
}

// Report makes the cluster report the fault on each pod that [Cluster.Stall] left. It returns the time of the last change.
func (c *Cluster) Report(ctx context.Context, fault Fault) time.Time {
	pace := c.newPacer(ctx)
	for _, w := range c.workloads {
		for i := range c.batchSize() {
			pace()
			w.report(i, fault)
		}
	}
	return time.Now()
}

func (c *Cluster) batchSize() int {
	return max(1, c.scenario.Pods*cmp.Or(c.scenario.BatchPercent, 25)/100)
}

// newPacer returns a function that sleeps for as long as the changes so far are ahead of the scenario's rate.
func (c *Cluster) newPacer(ctx context.Context) func() {
	started := time.Now()
	first := c.store.currentVersion()
	return func() {
		if c.scenario.Rate > 0 && ctx.Err() == nil {
			due := time.Duration(c.store.currentVersion()-first) * time.Second / time.Duration(c.scenario.Rate)
			time.Sleep(due - time.Since(started))
		}
	}
}
