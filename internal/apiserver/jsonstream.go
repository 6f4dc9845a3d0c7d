package apiserver

import (
	"encoding/json"
	"errors"
	"io"
)

// eachField reads a JSON object from the stream. It calls read with each field's name, to decode the value.
// It returns io.EOF only if the stream ends before the object begins.
func eachField(stream *json.Decoder, read func(name string) error) error {
	first, err := stream.Token()
	if err != nil {
		return err
	}
	if first != json.Delim('{') {
		return errors.New("it is not a JSON object")
	}
	return untilClosed(stream, func() error {
		key, err := stream.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		return read(name)
	})
}

// eachItem reads a JSON array or null from the stream. It calls read to decode each item.
func eachItem(stream *json.Decoder, read func() error) error {
	first, err := stream.Token()
	if err != nil || first == nil {
		return err
	}
	if first != json.Delim('[') {
		return errors.New("items is not a JSON array")
	}
	return untilClosed(stream, read)
}

// untilClosed calls read until the open object or array ends, and consumes its closing bracket.
func untilClosed(stream *json.Decoder, read func() error) error {
	var err error
	for err == nil && stream.More() {
		err = read()
	}
	if err == nil {
		_, err = stream.Token()
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
