// Package yamldoc reads the documents of the YAML and JSON files that users hand to the gate: manifests, analysis
// templates, rules and plans. Every error names the file, and the document where there is one.
package yamldoc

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

// ReadFile returns a file's documents, without the empty ones.
func ReadFile(path string) ([]Document, error) {
	var documents []Document
	err := VisitFile(path, func(document Document) error {
		documents = append(documents, document)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return documents, nil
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

// VisitFile is [Visit] for a file.
func VisitFile(path string, visit func(Document) error) error {
	file, err := os.Open(path)
	if err != nil {
		return FileError(path, err)
	}
	defer file.Close()
	return Visit(path, file, visit)
}

// Visit calls visit with each document that is not empty, and stops at the first error.
// Errors call the stream by the given name.
func Visit(name string, r io.Reader, visit func(Document) error) error {
	text, err := readText(r)
	if err != nil {
		return FileError(name, err)
	}
	p := parser{source: name, visit: visit}
	return p.parse(text)
}

// readText returns UTF-8 with no byte order marks.
func readText(r io.Reader) ([]byte, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxBytes {
		return nil, errFileTooLarge
	}
	// Files that were joined with cat each bring their own mark.
	innerMark := []byte("\n\ufeff")
	if bytes.Contains(text, innerMark) {
		text = bytes.ReplaceAll(text, innerMark, []byte("\n"))
	}
	return text, nil
}

// FileError words a failure of the file system with the file's name once, and no system call.
func FileError(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", cmp.Or(name, "an empty path"), err)
}
