package kube_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func TestEqualTextsShareAValueWhileItIsUsed(t *testing.T) {
	var values kube.SharedValues[[]string]
	decode := func(text string) *[]string {
		value, err := values.Decode([]byte(text))
		require.NoError(t, err)
		return value
	}
	first := decode(`["a"]`)
	assert.Same(t, first, decode(`["a"]`))
	assert.Equal(t, []string{"b"}, *decode(`["b"]`))

	unused := weak.Make(decode(`["c"]`))
	runtime.GC()
	assert.Nil(t, unused.Value())
	assert.Equal(t, []string{"c"}, *decode(`["c"]`))

	_, err := values.Decode([]byte(`{}`))
	assert.Error(t, err)
}
