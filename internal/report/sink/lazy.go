package sink

import (
	"os"
	"sync/atomic"
)

// Lazy is a file that is opened by its first write. Opening a pipe waits for its reader, which must not hold up
// the start of a run.
type Lazy struct {
	file   File
	opened atomic.Pointer[os.File]
}

// Lazy returns a writer to the file, for one goroutine.
func (f File) Lazy() *Lazy { return &Lazy{file: f} }

func (l *Lazy) Write(data []byte) (int, error) {
	if l.opened.Load() == nil {
		flags := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
		if l.file.Device {
			flags = os.O_WRONLY | os.O_APPEND
		}
		file, err := os.OpenFile(l.file.Path, flags, l.file.permissions())
		if err != nil {
			return 0, Cause(err)
		}
		l.opened.Store(file)
	}
	written, err := l.opened.Load().Write(data)
	return written, Cause(err)
}

// Close may be called while a write is blocked. If nothing was written, it leaves an empty file.
func (l *Lazy) Close() error {
	if file := l.opened.Load(); file != nil {
		return Cause(file.Close())
	}
	if l.file.Device {
		return nil
	}
	return l.file.Replace(nil)
}
