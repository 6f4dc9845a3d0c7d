package faults

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/test/faults/proxy"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// fault is something that must not change a verdict.
type fault struct {
	name string
	// strike starts the fault, and returns how to end it. That is nil if it is over at once, or never.
	strike func(*trial) (lift func())
	// atStart says that it may also meet the very first request.
	atStart bool
	// hidesPods takes away the permission to read pods.
	hidesPods bool
}

func once(act func(*trial)) func(*trial) func() {
	return func(t *trial) func() {
		act(t)
		return nil
	}
}

// interfere ends the watches as well, since a gate that is watching makes no request to interfere with.
func interfere(interference proxy.Interference) func(*trial) func() {
	return func(t *trial) func() {
		lift := t.proxy.Interfere(interference)
		t.proxy.ExpireWatches()
		return lift
	}
}

func lateEvents(resource string) func(*trial) func() {
	return once(func(t *trial) {
		t.proxy.Interfere(proxy.Interference{Delay: 4 * time.Second, Only: func(request *http.Request) bool {
			return proxy.IsWatch(request) && strings.HasSuffix(request.URL.Path, "/"+resource)
		}})
	})
}

var faults = []fault{
	{name: "cut connections", strike: once(func(t *trial) { t.proxy.Cut() })},
	{name: "silent connections", strike: once(func(t *trial) { t.proxy.Silence() })},
	{name: "outage", strike: func(t *trial) func() { return t.proxy.GoDown() }, atStart: true},
	{name: "410", strike: interfere(proxy.Interference{Status: http.StatusGone, Only: proxy.IsWatch})},
	{name: "429", strike: interfere(proxy.Interference{Status: http.StatusTooManyRequests, RetryAfter: 2 * time.Second}), atStart: true},
	{name: "500", strike: interfere(proxy.Interference{Status: http.StatusInternalServerError}), atStart: true},
	{name: "502 from a gateway", strike: interfere(proxy.Interference{Status: http.StatusBadGateway}), atStart: true},
	{name: "503 on watches", strike: interfere(proxy.Interference{Status: http.StatusServiceUnavailable, Only: proxy.IsWatch})},
	{name: "slow replies", strike: interfere(proxy.Interference{Delay: 2 * time.Second}), atStart: true},
	{name: "truncated replies", strike: interfere(proxy.Interference{Truncate: true})},
	{name: "late pod events", strike: lateEvents("pods")},
	{name: "late ReplicaSet events", strike: lateEvents("replicasets")},
	{name: "expired token", strike: once(func(t *trial) {
		token := rand.Text()
		t.issue(token)
		t.proxy.ReplaceToken(token)
		t.proxy.EndWatches()
	})},
	{name: "watch withdrawn", strike: once(func(t *trial) { t.restrict(readRules("get,list")...) })},
	{name: "all but get withdrawn", hidesPods: true, strike: once(func(t *trial) {
		t.restrict(testbed.Rule("get", "apps", "deployments,statefulsets,daemonsets"), testbed.Rule("get", "batch", "jobs"))
	})},
}
