package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// A Mirror serves the test suite's Helm and kubectl on loopback, laid out as on their makers' download sites.
type Mirror struct {
	// Helm and Kubectl are the files that are served. Each has its checksum beside it, with ".sha256" added to the name.
	Helm, Kubectl string
	// Flags is the make variable that points a build of the tools target at this mirror.
	Flags string

	lastRequest atomic.Value
}

// NewMirror returns a mirror that lasts as long as the test.
func NewMirror(t testing.TB) *Mirror {
	t.Helper()
	folder := t.TempDir()
	platform := "linux-" + runtime.GOARCH
	mirror := &Mirror{
		Helm:    filepath.Join(folder, "helm-"+buildArgument(t, "HELM_VERSION")+"-"+platform+".tar.gz"),
		Kubectl: filepath.Join(folder, buildArgument(t, "KUBECTL_VERSION"), "bin/linux", runtime.GOARCH, "kubectl"),
	}
	files := http.FileServer(http.Dir(folder))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mirror.lastRequest.Store(filepath.Join(folder, r.URL.Path))
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	mirror.Flags = fmt.Sprintf("IMAGE_FLAGS=--build-arg HELM_URL=%[1]s --build-arg KUBECTL_URL=%[1]s --build-arg no_proxy=127.0.0.1", server.URL)
	publish(t, mirror.Helm, archive(t, platform+"/helm", read(t, testbed.Tool(t, "helm"))))
	publish(t, mirror.Kubectl, read(t, testbed.Tool(t, "kubectl")))
	return mirror
}

// LastRequest returns the file that was asked for last, which tells how far a build came.
func (m *Mirror) LastRequest() string {
	file, _ := m.lastRequest.Load().(string)
	return file
}

// BuildTools builds the Dockerfile's tools target through `make image`, and returns the image's name.
func (s *Store) BuildTools() string {
	s.t.Helper()
	const name = "localhost/rollout-gate:test-tools"
	s.output(s.Make("image", "IMAGE="+name, "IMAGE_TARGET=tools", NewMirror(s.t).Flags))
	return name
}

// buildArgument returns the default of one of the Dockerfile's arguments.
func buildArgument(t testing.TB, name string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^ARG ` + name + `=(\S+)`).FindSubmatch(read(t, filepath.Join(testbed.Root(t), "Dockerfile")))
	require.NotNil(t, match, name)
	return string(match[1])
}

// archive returns a .tar.gz of one program. It is not compressed, which would take seconds.
func archive(t testing.TB, name string, program []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	require.NoError(t, err)
	files := tar.NewWriter(zipped)
	require.NoError(t, files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(program))}))
	_, err = files.Write(program)
	require.NoError(t, err)
	require.NoError(t, files.Close())
	require.NoError(t, zipped.Close())
	return packed.Bytes()
}

func publish(t testing.TB, path string, content []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(t, os.WriteFile(path, content, 0o600))
	require.NoError(t, os.WriteFile(path+".sha256", fmt.Appendf(nil, "%x\n", sha256.Sum256(content)), 0o600))
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}
