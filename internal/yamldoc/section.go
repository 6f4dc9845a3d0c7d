package yamldoc

import (
	"bytes"
	"iter"
)

// section is a stretch of a file that is parsed on its own.
type section struct {
	text        []byte
	linesBefore int
}

// from returns what follows an offset.
func (s section) from(offset int) section {
	return section{
		text:        s.text[offset:],
		linesBefore: s.linesBefore + bytes.Count(s.text[:offset], []byte("\n")),
	}
}

// split cuts the section before each line for which starts is true.
func (s section) split(starts func(line, previous []byte) bool) iter.Seq[section] {
	return func(yield func(section) bool) {
		var previous []byte
		rest := s
		length := 0
		for line := range bytes.Lines(s.text) {
			if length > 0 && starts(line, previous) {
				if !yield(section{text: rest.text[:length], linesBefore: rest.linesBefore}) {
					return
				}
				rest = rest.from(length)
				length = 0
			}
			length += len(line)
			previous = line
		}
		yield(rest)
	}
}

// startsWithWord reports whether a line starts with the word, followed by white space or nothing.
func startsWithWord(line []byte, word string) bool {
	rest, found := bytes.CutPrefix(line, []byte(word))
	return found && (len(rest) == 0 || rest[0] <= ' ')
}
