package apiserver

import (
	"net/http"
	"sync"
	"time"
)

// serverClock follows the API server's clock through the Date header, which is rounded down to a second.
type serverClock struct {
	mu     sync.Mutex
	date   time.Time
	seenAt time.Time
}

func (s *serverClock) update(header string, now time.Time) {
	date, err := http.ParseTime(header)
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Rounding and network delay only make a header early, so keep the header that is furthest ahead.
	// One that is far behind means that the server's clock was set back.
	lead := date.Sub(s.date.Add(now.Sub(s.seenAt)))
	if s.date.IsZero() || lead > 0 || lead < -time.Minute {
		s.date = date
		s.seenAt = now
	}
}

// ServerTime estimates the API server's clock. It is zero until a reply has carried the time.
func (c *Client) ServerTime() time.Time {
	c.clock.mu.Lock()
	defer c.clock.mu.Unlock()
	if c.clock.date.IsZero() {
		return time.Time{}
	}
	return c.clock.date.Add(time.Since(c.clock.seenAt))
}
