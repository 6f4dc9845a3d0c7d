package proxy

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IsWatch tells a watch from a get or a list.
func IsWatch(request *http.Request) bool { return request.URL.Query().Get("watch") == "true" }

func (p *Proxy) serve(w http.ResponseWriter, request *http.Request) {
	p.mutex.Lock()
	p.requests = append(p.requests, Request{request.Method, request.URL.String(), IsWatch(request)})
	p.mutex.Unlock()

	interference := p.interferenceWith(request)
	if request.Header.Get("Authorization") != "Bearer "+p.Token() {
		interference.Status = http.StatusUnauthorized
	}
	sleep(request.Context(), interference.Delay)
	if interference.Status != 0 {
		refuse(w, request, interference)
		return
	}
	reply, err := p.forward(request)
	if err != nil {
		refuse(w, request, Interference{Status: http.StatusBadGateway})
		return
	}
	defer reply.Body.Close()
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.StatusCode)
	if IsWatch(request) && reply.StatusCode == http.StatusOK {
		p.relay(w, request, reply.Body)
		return
	}
	body, err := io.ReadAll(reply.Body)
	if interference.Truncate {
		body = body[:len(body)/2]
	}
	p.send(w, body)
	if err != nil || interference.Truncate {
		panic(http.ErrAbortHandler)
	}
}

func (p *Proxy) forward(request *http.Request) (*http.Response, error) {
	onward, err := http.NewRequestWithContext(request.Context(), request.Method, p.upstream+request.URL.RequestURI(), request.Body)
	if err != nil {
		return nil, err
	}
	onward.Header, onward.ContentLength = request.Header.Clone(), request.ContentLength
	onward.Header.Del("Authorization")
	return p.transport.RoundTrip(onward)
}

// send ignores errors, since a client that has gone ends the request's context.
func (p *Proxy) send(w http.ResponseWriter, data []byte) {
	p.bytes.Add(int64(len(data)))
	_, _ = w.Write(data)
	_ = http.NewResponseController(w).Flush()
}

// refuse quotes the client's credentials, as careless gateways do.
func refuse(w http.ResponseWriter, request *http.Request, interference Interference) {
	if interference.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(interference.RetryAfter.Seconds())))
	}
	message := http.StatusText(interference.Status) + " for " + request.Header.Get("Authorization")
	if interference.Status == http.StatusBadGateway {
		http.Error(w, "<html>"+message+"</html>", interference.Status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(interference.Status)
	_ = json.NewEncoder(w).Encode(status(interference.Status, message))
}

func status(code int, message string) metav1.Status {
	return metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: int32(code), Message: message}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
