// Package proxy stands on loopback between a client and an API server. It counts what passes, and breaks
// it on demand.
package proxy

import (
	"crypto/rand"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// Proxy is safe for concurrent use.
type Proxy struct {
	upstream  string
	transport http.RoundTripper
	server    *httptest.Server
	listener  *listener
	bytes     atomic.Int64

	mutex    sync.Mutex
	tokens   []string // Only the last is valid.
	requests []Request
	watches  map[*watch]bool
	active   []*Interference
}

// Request is one request that reached the proxy.
type Request struct {
	Method, URL string
	Watch       bool
}

// Interference changes how requests are answered for a while. The zero value changes nothing.
type Interference struct {
	// Status, if set, is the answer to every request.
	Status     int
	RetryAfter time.Duration
	// Delay holds up each reply and each event of a watch.
	Delay time.Duration
	// Truncate breaks off each reply but a watch's halfway.
	Truncate bool
	// Only limits the interference to some requests.
	Only func(*http.Request) bool
}

// Start serves TLS, since clients send credentials over nothing else. It accepts its own [Proxy.Token],
// and passes requests on with the credentials of upstream.
func Start(upstream *rest.Config, http2 bool) (*Proxy, error) {
	transport, err := rest.TransportFor(upstream)
	if err != nil {
		return nil, err
	}
	p := &Proxy{upstream: upstream.Host, transport: transport, tokens: []string{rand.Text()}, watches: map[*watch]bool{}}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.listener = &listener{Listener: p.server.Listener}
	p.server.Listener, p.server.EnableHTTP2, p.server.Config.ErrorLog = p.listener, http2, log.New(io.Discard, "", 0)
	p.server.StartTLS()
	return p, nil
}

// Close ends every connection.
func (p *Proxy) Close() {
	p.GoDown()
	p.server.Close()
}

// Config is how to reach the proxy with the token that is valid now.
func (p *Proxy) Config() *rest.Config {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return &rest.Config{Host: p.server.URL, BearerToken: p.Token(), TLSClientConfig: rest.TLSClientConfig{CAData: authority}}
}

// Token is the one that is valid now.
func (p *Proxy) Token() string {
	tokens := p.Tokens()
	return tokens[len(tokens)-1]
}

// Tokens lists all that were ever valid.
func (p *Proxy) Tokens() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.tokens)
}

// ReplaceToken makes the present token expire. As on a real server, open watches outlive it.
func (p *Proxy) ReplaceToken(token string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.tokens = append(p.tokens, token)
}

// Requests lists the requests so far, refused ones included.
func (p *Proxy) Requests() []Request {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.requests)
}

// Bytes counts the bodies of the replies so far, as the API server sent them.
func (p *Proxy) Bytes() int64 { return p.bytes.Load() }

// Interfere applies an interference until it is lifted. Several add up.
func (p *Proxy) Interfere(interference Interference) (lift func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.active = append(p.active, &interference)
	return func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.active = slices.DeleteFunc(p.active, func(other *Interference) bool { return other == &interference })
	}
}

func (p *Proxy) interferenceWith(request *http.Request) (sum Interference) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, one := range p.active {
		if one.Only == nil || one.Only(request) {
			sum.Status, sum.RetryAfter = max(sum.Status, one.Status), max(sum.RetryAfter, one.RetryAfter)
			sum.Delay, sum.Truncate = max(sum.Delay, one.Delay), sum.Truncate || one.Truncate
		}
	}
	return sum
}
