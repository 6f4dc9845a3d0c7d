package apiserver

import (
	"io"
	"sync"
	"time"
)

const (
	// blockedAfter is how long a read must take to count as having waited for the server. Data that has already
	// arrived is read in microseconds.
	blockedAfter = 500 * time.Microsecond
	// drainedAfter takes its place after a read that filled its buffer. More data is then all but certain, and a slow
	// read more likely means that the process is waiting for the CPU.
	drainedAfter = 500 * time.Millisecond
)

// backlogReader tells whether a stream has unread data. Go cannot ask a connection that, so it goes by whether
// reads fill their buffer, and whether they have to wait.
type backlogReader struct {
	source io.Reader

	mu sync.Mutex
	// readingSince is zero while the consumer is busy with what it has read.
	readingSince time.Time
	// patience is how long the read under way must wait to show that nothing is queued.
	patience time.Duration
}

func (b *backlogReader) Read(p []byte) (int, error) {
	started := time.Now()
	b.mu.Lock()
	b.readingSince = started
	b.mu.Unlock()

	n, err := b.source.Read(p)

	b.mu.Lock()
	defer b.mu.Unlock()
	b.readingSince = time.Time{}
	switch {
	case n == len(p):
		b.patience = drainedAfter
	case time.Since(started) < blockedAfter:
		b.patience = blockedAfter
	default:
		b.patience = 0
	}
	return n, err
}

func (b *backlogReader) behind() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.readingSince.IsZero() || time.Since(b.readingSince) < b.patience
}
