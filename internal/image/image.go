// Package image compares container image references as a runtime would resolve them.
package image

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

type reference struct{ repository, tag, digest string }

func parse(text string) reference {
	name, digest, _ := strings.Cut(text, "@")
	ref := reference{repository: name, digest: digest}
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		ref.repository = name[:colon]
		ref.tag = name[colon+1:]
	}
	// A runtime assumes these where a name has no host.
	for _, implied := range []string{"index.docker.io/", "docker.io/", "library/"} {
		ref.repository = strings.TrimPrefix(ref.repository, implied)
	}
	if digest == "" {
		ref.tag = cmp.Or(ref.tag, "latest")
	}
	return ref
}

// UsesRepository reports whether any of the images is from the same repository as wanted.
func UsesRepository(images []string, wanted string) bool {
	repository := parse(wanted).repository
	return slices.ContainsFunc(images, func(image string) bool { return parse(image).repository == repository })
}

// Contains reports whether wanted is among the images. A wanted digest decides alone; a wanted tag matches
// whether or not the image is also pinned to a digest.
func Contains(images []string, wanted string) bool {
	want := parse(wanted)
	return slices.ContainsFunc(images, func(image string) bool {
		have := parse(image)
		if want.digest != "" {
			return have.repository == want.repository && have.digest == want.digest
		}
		return have.repository == want.repository && have.tag == want.tag
	})
}

// Unapplied returns an image of a manifest that the live template does not bear out, or "" if the two agree.
func Unapplied(live, declared []string) string {
	for _, wanted := range declared {
		if !AgreesWithManifest(live, wanted) {
			return wanted
		}
	}
	// One container may have the new tag already, while another of the same repository is still on the old one.
	for _, image := range live {
		if slices.ContainsFunc(declared, func(wanted string) bool { return agree(image, wanted) }) {
			continue
		}
		for _, wanted := range declared {
			if parse(wanted).repository == parse(image).repository {
				return wanted
			}
		}
	}
	return ""
}

// AgreesWithManifest reports whether the image that a manifest declares is among the live ones.
func AgreesWithManifest(live []string, declared string) bool {
	return slices.ContainsFunc(live, func(image string) bool { return agree(image, declared) })
}

// agree allows for admission webhooks, which move an image to a mirror and pin it to a digest. None takes a digest away.
func agree(live, declared string) bool {
	have := parse(live)
	want := parse(declared)
	if want.digest != "" {
		return have.digest == want.digest
	}
	return have.tag == want.tag && have.mirrors(want)
}

// mirrors reports whether two repositories may be one. A mirror is on another host, and may put the image
// under another path, so there only the last part of the name can be compared.
func (r reference) mirrors(other reference) bool {
	return r.repository == other.repository || r.host() != other.host() && path.Base(r.repository) == path.Base(other.repository)
}

// host is empty for Docker Hub.
func (r reference) host() string {
	first, _, nested := strings.Cut(r.repository, "/")
	if nested && (strings.ContainsAny(first, ".:") || first == "localhost") {
		return first
	}
	return ""
}
