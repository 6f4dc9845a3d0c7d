package kube

import (
	"crypto/sha256"
	"encoding/json"
	"runtime"
	"sync"
	"weak"
)

// SharedValues decodes equal JSON texts to one value, for as long as anything points to that value. Callers must not
// change it. The zero value is ready, and may be used from several goroutines.
type SharedValues[T any] struct {
	// byDigest holds a weak.Pointer[T] for the digest of each text.
	byDigest sync.Map
}

// Decode returns the value of the text.
func (s *SharedValues[T]) Decode(text []byte) (*T, error) {
	digest := sha256.Sum256(text)
	stored, _ := s.byDigest.Load(digest)
	known, _ := stored.(weak.Pointer[T])
	if value := known.Value(); value != nil {
		return value, nil
	}
	value := new(T)
	if err := json.Unmarshal(text, value); err != nil {
		return nil, err
	}
	pointer := weak.Make(value)
	s.byDigest.Store(digest, pointer)
	runtime.AddCleanup(value, func(pointer weak.Pointer[T]) { s.byDigest.CompareAndDelete(digest, pointer) }, pointer)
	return value, nil
}
