// Package manifest reads the YAML and JSON files that users hand to the gate: manifests, analysis templates,
// rules and plans. Every error names the file, and the document where there is one.
package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 64 << 20

// ReadFile returns a file's documents, without the empty ones.
func ReadFile(path string) ([]Document, error) {
	var all collector
	return all.unless(VisitFile(path, all.add))
}

type collector []Document

func (c *collector) add(document Document) error {
	*c = append(*c, document)
	return nil
}

func (c *collector) unless(err error) ([]Document, error) {
	if err != nil {
		return nil, err
	}
	return *c, nil
}

// VisitFile is [Visit] for a file.
func VisitFile(path string, visit func(Document) error) error {
	file, err := os.Open(path)
	if err != nil {
		return FileError(path, err)
	}
	defer file.Close()
	return Visit(path, file, visit)
}

// ReadOne returns the document of a file that must hold exactly one.
func ReadOne(path string) (Document, error) {
	documents, err := ReadFile(path)
	switch {
	case err != nil:
		return Document{}, err
	case len(documents) == 0:
		return Document{}, fmt.Errorf("%s: the file is empty", path)
	case len(documents) > 1:
		return Document{}, documents[1].Errorf("the file must hold one document only")
	}
	return documents[0], nil
}

// Read returns a stream's documents, without the empty ones. Errors call the stream by the given name.
func Read(name string, r io.Reader) ([]Document, error) {
	var all collector
	return all.unless(Visit(name, r, all.add))
}

// Visit hands over one document at a time, so that an error from visit saves parsing the rest.
func Visit(name string, r io.Reader, visit func(Document) error) error {
	raw, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return FileError(name, err)
	}
	if len(raw) > MaxBytes {
		return fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return FileError(name, err)
	}
	// Files that were joined with cat each bring their own byte order mark.
	return parse(name, bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")), visit)
}

// FileError words a failure of the file system with the file's name once, and no system call.
func FileError(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", cmp.Or(name, "an empty path"), err)
}
