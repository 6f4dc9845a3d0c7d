// Package sink delivers bytes to files and streams without leaving half a file or waiting forever.
package sink

import (
	"errors"
	"io"
	"sync"
	"time"
)

const (
	// maxBacklog bounds the memory that a reader who has stopped can cost.
	maxBacklog = 4 << 20
	// chunk is small so that a slow reader shows progress.
	chunk = 4 << 10
)

// ErrStalled means that a stream's reader stopped taking data.
var ErrStalled = errors.New("nothing is reading it")

// Stream writes in the background, so that its callers go on when the reader does not.
type Stream struct {
	out io.Writer

	mu      sync.Mutex
	backlog []byte
	// moved is when the reader last took data, or when data arrived at an idle stream.
	moved time.Time
	// shrunk is closed and replaced whenever the backlog shrinks.
	shrunk chan struct{}
	err    error
}

// NewStream returns a stream to out. It holds a goroutine only while it has data to write.
func NewStream(out io.Writer) *Stream {
	return &Stream{out: out, shrunk: make(chan struct{})}
}

// Send queues data, however much is waiting.
func (s *Stream) Send(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil || len(data) == 0 {
		return
	}
	if len(s.backlog) == 0 {
		s.moved = time.Now()
		go s.drain()
	}
	s.backlog = append(s.backlog, data...)
}

// Full reports that the reader is so far behind that anything dispensable should be dropped.
func (s *Stream) Full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.backlog) >= maxBacklog
}

// Timeout says how long to wait for a reader.
type Timeout struct {
	// Idle is the longest that it may take nothing.
	Idle time.Duration
	// Deadline, if set, ends the wait even for one that is still reading.
	Deadline time.Time
}

// Flush waits until everything is written, and returns why not otherwise.
func (s *Stream) Flush(timeout Timeout) error { return s.waitBelow(1, timeout) }

// Throttle slows a fast writer down to the reader's pace, for as long as there is a reader.
func (s *Stream) Throttle(timeout Timeout) error { return s.waitBelow(maxBacklog/2, timeout) }

func (s *Stream) waitBelow(size int, timeout Timeout) error {
	for {
		s.mu.Lock()
		waiting := len(s.backlog)
		shrunk := s.shrunk
		giveUp := s.moved.Add(timeout.Idle)
		err := s.err
		s.mu.Unlock()
		if waiting < size {
			return err
		}
		if !timeout.Deadline.IsZero() && timeout.Deadline.Before(giveUp) {
			giveUp = timeout.Deadline
		}
		select {
		case <-shrunk:
		case <-time.After(time.Until(giveUp)):
			return ErrStalled
		}
	}
}

func (s *Stream) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.backlog) > 0 {
		next := s.backlog[:min(len(s.backlog), chunk)]
		s.mu.Unlock()
		_, err := s.out.Write(next)
		s.mu.Lock()
		s.backlog = s.backlog[len(next):]
		s.moved = time.Now()
		s.err = err
		if err != nil || len(s.backlog) == 0 {
			s.backlog = nil
		}
		close(s.shrunk)
		s.shrunk = make(chan struct{})
	}
}
