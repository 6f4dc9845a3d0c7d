// Package manifest is the former name of package yamldoc. It goes once nothing imports it.
package manifest

import (
	"io"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

// MaxBytes is [yamldoc.MaxBytes].
const MaxBytes = yamldoc.MaxBytes

// Document is [yamldoc.Document].
type Document = yamldoc.Document

// These are yamldoc's functions.
var (
	ReadFile  = yamldoc.ReadFile
	ReadOne   = yamldoc.ReadOne
	Visit     = yamldoc.Visit
	VisitFile = yamldoc.VisitFile
	FileError = yamldoc.FileError
)

// Read returns a stream's documents.
func Read(name string, r io.Reader) (documents []Document, err error) {
	err = yamldoc.Visit(name, r, func(document Document) error {
		documents = append(documents, document)
		return nil
	})
	return documents, err
}
