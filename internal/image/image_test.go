package image

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestComparison(t *testing.T) {
	for _, c := range []struct {
		have, wanted         string
		sameRepository, same bool
	}{
		{"shop/web:2", "shop/web:2", true, true},
		{"shop/web:20", "shop/web:2", true, false},
		{"nginx", "docker.io/library/nginx:latest", true, true},
		{"nginx:1.27", "nginx", true, false},
		{"localhost:5000/web", "localhost:5000/web:latest", true, true},
		{"localhost:5000/web:2", "localhost:5001/web:2", false, false},
		{"shop/web:2@sha256:aa", "shop/web:2", true, true},
		{"shop/web:2@sha256:aa", "shop/web@sha256:aa", true, true},
		{"shop/web:2@sha256:aa", "shop/web:2@sha256:bb", true, false},
		{"shop/web:2", "shop/web:2@sha256:aa", true, false},
		{"shop/web@sha256:aa", "shop/web", true, false},
		{"shop/web-api:2", "shop/web:2", false, false},
	} {
		assert.Equal(t, c.sameRepository, UsesRepository([]string{c.have}, c.wanted), "%+v", c)
		assert.Equal(t, c.same, Contains([]string{"other:1", c.have}, c.wanted), "%+v", c)
	}
}
