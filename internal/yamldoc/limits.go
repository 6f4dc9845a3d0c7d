package yamldoc

import (
	"errors"
)

// These limits bound the memory that reading a file takes.
const (
	// MaxBytes is the size of the largest file.
	MaxBytes     = 64 << 20
	maxDocuments = 250_000
	// maxExpandedBytes leaves room for the quotes that JSON adds to YAML.
	maxExpandedBytes = 96 << 20

	// The YAML parser holds a whole object as a tree, at up to 1 KiB for each value.
	// The API server takes no object over 3 MiB, and a CRD as large as KubeRay's RayJob has 27,000 values.
	maxObjectBytes  = 8 << 20
	maxObjectValues = 200_000
)

var (
	errFileTooLarge     = errors.New("larger than the limit of 64 MiB")
	errTooManyDocuments = errors.New("the file holds more than the limit of 250000 documents or items")
	errExpandsTooFar    = errors.New("larger than the limit of 96 MiB as JSON, once its aliases are expanded")
	errObjectTooLarge   = errors.New("larger than the limit of 8 MiB or 200000 values for one object; " +
		"a List may be larger if it is JSON, or YAML as kubectl prints it")
)

// fitsOneObject reports whether YAML or JSON text is within the limits for one object. It counts the punctuation
// that can start a value, inside strings too, because parsing first would spend the memory that the limit saves.
func fitsOneObject(text []byte) bool {
	if len(text) > maxObjectBytes {
		return false
	}
	values := 0
	for i, char := range text {
		switch char {
		case ',', '[', '{', '?':
			values++
		case '-', ':':
			// Within a word, as in "app:v1-rc", these are only text. Some line breaks are not ASCII.
			next := text[i+1:]
			if len(next) == 0 || next[0] <= ' ' || next[0] > '~' {
				values++
			}
		}
	}
	return values <= maxObjectValues
}

// CheckObjectSize refuses a document that is too large to be one Kubernetes object.
func (d Document) CheckObjectSize() error {
	if !fitsOneObject(d.JSON) {
		return d.Errorf("%w", errObjectTooLarge)
	}
	return nil
}
