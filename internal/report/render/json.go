// Package render turns a result into each of its formats. It does no I/O.
package render

import (
	"bytes"
	"encoding/json"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// JSON is the result document.
func JSON(r *result.Result) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(r); err != nil {
		return nil, err
	}
	return safe.JSON(out.Bytes()), nil
}
