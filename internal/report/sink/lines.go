package sink

import (
	"bytes"
	"sync"
)

// Lines is a writer that hands on whole lines, without their endings. Empty lines are dropped.
type Lines struct {
	// Emit must not keep the line.
	Emit func(line []byte)
	// Limit, if set, is the length at which a line is broken.
	Limit int

	mu      sync.Mutex
	partial []byte
}

func (l *Lines) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for rest := data; len(rest) > 0; {
		window := rest
		if l.Limit > 0 {
			window = rest[:min(len(rest), l.Limit-len(l.partial))]
		}
		// A lone carriage return ends a line too: progress bars write nothing else.
		if end := bytes.IndexAny(window, "\r\n"); end >= 0 {
			l.partial = append(l.partial, window[:end]...)
			rest = rest[end+1:]
			l.flush()
			continue
		}
		l.partial = append(l.partial, window...)
		rest = rest[len(window):]
		if len(l.partial) == l.Limit {
			l.flush()
		}
	}
	return len(data), nil
}

// Close hands on a last line that has no ending.
func (l *Lines) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush()
	return nil
}

func (l *Lines) flush() {
	if len(l.partial) > 0 {
		l.Emit(l.partial)
		l.partial = l.partial[:0]
	}
}
