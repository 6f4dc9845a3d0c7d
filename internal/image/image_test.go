package image

import (
	"strings"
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

func TestAManifestAgainstTheLiveImages(t *testing.T) {
	for _, c := range []struct{ name, live, declared, unapplied string }{
		{"the same", "shop/web:2", "shop/web:2", ""},
		{"never applied", "shop/web:1", "shop/web:2", "shop/web:2"},
		{"mirrored and pinned", "mirror.example/hub/web:2@sha256:aa", "shop/web:2", ""},
		{"another repository on one host", "old/web:2", "shop/web:2", "shop/web:2"},
		{"another digest", "shop/web:2@sha256:aa", "shop/web:2@sha256:bb", "shop/web:2@sha256:bb"},
		{"a digest that the live image lacks", "shop/web:2", "shop/web:2@sha256:bb", "shop/web:2@sha256:bb"},
		{"an injected container", "shop/web:2 proxy:1", "shop/web:2", ""},
		{"two tags of one repository", "shop/web:2 shop/web:1", "shop/web:1 shop/web:2", ""},
		{"only one of two containers has the tag", "shop/web:1 shop/web:2", "shop/web:2 shop/web:2", "shop/web:2"},
	} {
		assert.Equal(t, c.unapplied, Unapplied(strings.Fields(c.live), strings.Fields(c.declared)), c.name)
	}
}
