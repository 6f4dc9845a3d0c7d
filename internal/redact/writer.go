package redact

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

const (
	// maxLineBytes is the most of one line that a Writer holds back.
	maxLineBytes = 1 << 20
	// maxKeyLines is more than the longest private key has. A key whose END never comes is over by then.
	maxKeyLines = 200
)

// Writer masks a stream a line at a time, so that a secret is found however the writes divide it.
// It is safe for concurrent use, but each stream needs a Writer of its own.
type Writer struct {
	redactor *Redactor
	out      io.Writer

	mu      sync.Mutex
	pending []byte
	// keyLinesLeft is positive between the BEGIN and the END of a private key.
	keyLinesLeft int
	// afterKeyLine says that the previous line was part of a key, so that a short one may be its last.
	afterKeyLine bool
	// inPair says that the previous line named a credential or gave its value, so that this one may give a value.
	inPair bool
}

// Writer returns a writer that passes each line on to out, masked, in one Write. Close it to pass on
// a last line that has no newline.
func (r *Redactor) Writer(out io.Writer) *Writer {
	return &Writer{redactor: r, out: out}
}

// Write returns the error of the underlying writer, if any.
func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	written := 0
	for line := range bytes.Lines(data) {
		w.pending = append(w.pending, line...)
		if err := w.flush(w.ready()); err != nil {
			return written, err
		}
		written += len(line)
	}
	return written, nil
}

// Close passes on what is held back. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush(len(w.pending))
}

// ready returns how many of the pending bytes can be passed on.
func (w *Writer) ready() int {
	if bytes.HasSuffix(w.pending, []byte("\n")) {
		return len(w.pending)
	}
	if len(w.pending) < maxLineBytes {
		return 0
	}
	// A line that does not end is broken between words if it can be, since few secrets hold a space.
	if space := bytes.LastIndexAny(w.pending, " \t\r"); space >= len(w.pending)-maxLineBytes/2 {
		return space + 1
	}
	return len(w.pending)
}

func (w *Writer) flush(size int) error {
	if size == 0 {
		return nil
	}
	line := string(w.pending[:size])
	w.pending = append(w.pending[:0], w.pending[size:]...)
	_, err := io.WriteString(w.out, w.redactor.Text(w.maskKeyLine(w.maskPairLine(line))))
	return err
}

// maskPairLine masks the value of a variable whose name was on the line before, as in YAML.
func (w *Writer) maskPairLine(line string) string {
	plain := withoutStyling(line)
	var values []span
	if w.inPair {
		values = findPairValues(plain, 0)
	}
	w.inPair = len(values) > 0 || endsWithCredentialName(plain)
	if len(values) == 0 {
		return line
	}
	return replace(plain, values)
}

// maskKeyLine masks a line of a private key that began on an earlier line, and keeps any prefix that a logger gave it.
func (w *Writer) maskKeyLine(line string) string {
	if markers := keyMarkers(line); len(markers) > 0 {
		w.afterKeyLine = false
		w.keyLinesLeft = 0
		if isBegin(line, markers[len(markers)-1]) {
			w.keyLinesLeft = maxKeyLines
		}
		return line
	}
	if w.keyLinesLeft == 0 {
		return line
	}
	w.keyLinesLeft--
	line = withoutStyling(line)
	found := findKeyBody(line, span{0, len(line)})
	mayBeLast := w.afterKeyLine && len(found) == 0
	w.afterKeyLine = len(found) > 0
	if mayBeLast {
		trimmed := strings.TrimRight(line, "\r\n")
		found = append(found, span{strings.LastIndexAny(trimmed, " \t") + 1, len(trimmed)})
	}
	return replace(line, found)
}
