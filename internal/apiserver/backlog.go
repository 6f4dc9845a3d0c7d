package apiserver

import (
	"io"
	"sync"
	"time"
)

// blockedAfter is how long a read must take to count as having waited for the server. Data that has already
// arrived is read in microseconds.
const blockedAfter = 500 * time.Microsecond

// backlogReader tells whether a stream has unread data. Go cannot ask a connection that, so it goes by whether
// reads have to wait.
type backlogReader struct {
	source io.Reader

	mu sync.Mutex
	// readingSince is zero while the consumer is busy with what it has read.
	readingSince time.Time
	// lastBlocked says that the previous read waited, so that nothing was queued behind its data.
	lastBlocked bool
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
	b.lastBlocked = time.Since(started) >= blockedAfter && n < len(p)
	return n, err
}

func (b *backlogReader) behind() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.readingSince.IsZero() {
		return true
	}
	return !b.lastBlocked && time.Since(b.readingSince) < blockedAfter
}
