package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine holds a list of some ten thousand pods. A recording may have any number of lines.
const maxLine = 128 << 20

// ErrCutOff is a recording whose last line is not whole.
var ErrCutOff = errors.New("the recording is cut off in mid-line")

// Reader reads a recording line by line.
type Reader struct {
	Header Header
	source *io.LimitedReader
	lines  *bufio.Reader
	number int
}

// NewReader reads and checks the header.
func NewReader(from io.Reader) (*Reader, error) {
	source := &io.LimitedReader{R: transform.NewReader(from, unicode.BOMOverride(transform.Nop))}
	r := &Reader{source: source, lines: bufio.NewReader(source)}
	text, err := r.scan()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the recording is empty")
	}
	if err != nil {
		return nil, err
	}
	var mark struct {
		Format  string
		Version int
	}
	if json.Unmarshal(text, &mark) != nil || mark.Format != format {
		return nil, errors.New("this is not a recording, or its first line is not whole; make one with --record")
	}
	if mark.Version != version {
		return nil, fmt.Errorf("the recording has version %d, and this release reads version %d", mark.Version, version)
	}
	if err := json.Unmarshal(text, &r.Header); err != nil {
		return nil, fmt.Errorf("line %d of the recording: %w", r.number, err)
	}
	return r, nil
}

// Next returns the next line, io.EOF after the last, or an error that wraps [ErrCutOff].
func (r *Reader) Next() (Line, error) {
	text, err := r.scan()
	if err != nil {
		return Line{}, err
	}
	var line Line
	number := r.number
	if err := json.Unmarshal(text, &line); err != nil {
		if _, after := r.scan(); errors.Is(after, io.EOF) {
			return Line{}, fmt.Errorf("%w, at line %d", ErrCutOff, number)
		}
		return Line{}, fmt.Errorf("line %d of the recording is damaged: %w", number, err)
	}
	if line.Observed != nil && slices.Contains(line.Observed.Objects, nil) {
		return Line{}, fmt.Errorf("line %d of the recording is damaged: an object is null", number)
	}
	return line, nil
}

// scan returns the next line that is not blank. A bufio.Scanner would search a long line anew after every read.
func (r *Reader) scan() ([]byte, error) {
	for {
		r.source.N = maxLine + 1
		text, err := r.lines.ReadBytes('\n')
		r.number++
		if len(text) > maxLine {
			return nil, fmt.Errorf("line %d of the recording is longer than the limit of %d MiB", r.number, maxLine>>20)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("the recording cannot be read: %w", err)
		}
		if text = bytes.TrimSpace(text); len(text) > 0 {
			return text, nil
		}
		if err != nil {
			return nil, io.EOF
		}
	}
}
