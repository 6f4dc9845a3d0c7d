package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// maxLine holds a list of some ten thousand pods. A recording may have any number of lines.
const maxLine = 128 << 20

// ErrCutOff is a recording whose last line is not whole.
var ErrCutOff = errors.New("the recording is cut off in mid-line")

// Reader reads a recording line by line.
type Reader struct {
	Header Header
	// Trimmed says that the objects hold only the fields that the recorded run used.
	Trimmed bool

	version int
	source  *io.LimitedReader
	lines   *bufio.Reader
	number  int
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
	if json.Unmarshal(text, &mark) != nil || mark.Format != Format {
		return nil, errors.New("this is not a recording, or its first line is not whole; make one with --record")
	}
	if mark.Version < 1 || mark.Version > version {
		return nil, fmt.Errorf("the recording has version %d, and this release reads versions 1 to %d", mark.Version, version)
	}
	var header wireHeader
	if err := json.Unmarshal(text, &header); err != nil {
		return nil, r.damaged(err)
	}
	r.version = header.Version
	r.Trimmed = header.Version > 1
	if r.version == 1 {
		upgradeHeader(&header)
	}
	convertHeader(converter{}, &header, &r.Header)
	if err := engine.CheckStages(r.Header.Settings.Stages); err != nil {
		return nil, r.damaged(err)
	}
	return r, nil
}

// Next returns the next line, io.EOF after the last, or an error that wraps [ErrCutOff].
func (r *Reader) Next() (Line, error) {
	text, err := r.scan()
	if err != nil {
		return Line{}, err
	}
	var wire wireLine
	if err := json.Unmarshal(text, &wire); err != nil {
		return Line{}, r.unreadable(err)
	}
	if r.version == 1 {
		upgradeLine(&wire)
	}
	var line Line
	convertLine(converter{}, &wire, &line)
	if wire.Observed == nil {
		return line, nil
	}
	for _, data := range wire.Observed.Objects {
		var object *kube.Object
		if err := json.Unmarshal(data, &object); err != nil {
			return Line{}, r.damaged(err)
		}
		if object == nil {
			return Line{}, r.damaged(errors.New("an object is null"))
		}
		line.Observed.Objects = append(line.Observed.Objects, object)
	}
	return line, nil
}

func (r *Reader) damaged(err error) error {
	return fmt.Errorf("line %d of the recording is damaged: %s", r.number, kube.DescribeShape(err))
}

// unreadable tells a last line that was cut off from a damaged one in the middle.
func (r *Reader) unreadable(err error) error {
	cutOff := fmt.Errorf("%w, at line %d", ErrCutOff, r.number)
	damaged := r.damaged(err)
	if _, err := r.scan(); errors.Is(err, io.EOF) {
		return cutOff
	}
	return damaged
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
		text = bytes.TrimSpace(text)
		if len(text) > 0 {
			return text, nil
		}
		if err != nil {
			return nil, io.EOF
		}
	}
}
