package proxy

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"
)

// backlog is how many events a delayed watch holds before the delay starts to add up.
const backlog = 1024

var (
	errEnded   = errors.New("the watch was ended")
	errExpired = errors.New("too old resource version")
	errBroken  = errors.New("the server's stream broke")
)

type watch struct{ end context.CancelCauseFunc }

// event is one line of a watch, and when it may be passed on.
type event struct {
	line []byte
	due  time.Time
}

// Watches counts the open watches.
func (p *Proxy) Watches() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.watches)
}

// EndWatches ends the open watches in good order, as a server does when their time is up.
func (p *Proxy) EndWatches() { p.endWatches(errEnded) }

// ExpireWatches ends the open watches with the error 410.
func (p *Proxy) ExpireWatches() { p.endWatches(errExpired) }

func (p *Proxy) endWatches(cause error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for open := range p.watches {
		open.end(cause)
		delete(p.watches, open)
	}
}

func (p *Proxy) relay(w http.ResponseWriter, request *http.Request, body io.Reader) {
	ctx, end := context.WithCancelCause(request.Context())
	defer end(nil)
	this := &watch{end}
	p.mutex.Lock()
	p.watches[this] = true
	p.mutex.Unlock()
	defer func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.watches, this)
	}()

	events := make(chan event, backlog)
	go p.readEvents(ctx, this, request, body, events)
	for p.send(w, nil); ctx.Err() == nil; {
		select {
		case next, open := <-events:
			if !open {
				end(errEnded)
			}
			if sleep(ctx, time.Until(next.due)); ctx.Err() == nil {
				p.send(w, next.line)
			}
		case <-ctx.Done():
		}
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errExpired):
		_ = json.NewEncoder(w).Encode(map[string]any{"type": "ERROR", "object": status(http.StatusGone, cause.Error())})
	case errors.Is(cause, errBroken):
		panic(http.ErrAbortHandler)
	}
}

func (p *Proxy) readEvents(ctx context.Context, this *watch, request *http.Request, body io.Reader, events chan<- event) {
	defer close(events)
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			if !errors.Is(err, io.EOF) {
				this.end(errBroken)
			}
			return
		}
		select {
		case events <- event{line, time.Now().Add(p.interferenceWith(request).Delay)}:
		case <-ctx.Done():
			return
		}
	}
}
