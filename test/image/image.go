// Package image builds and runs the gate's image with buildah, with no daemon and without pulling anything.
//
// No test may depend on what a container or a RUN step prints. Under chroot isolation buildah can exit before it has
// passed that on: see runUsingChrootMain in https://github.com/containers/buildah/blob/v1.28.2/chroot/run_common.go.
package image

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// Version is stamped into the images that [Store.BuildGate] builds.
const Version = "v0.0.0-test"

const (
	certificates = "/etc/ssl/certs/ca-certificates.crt"
	builder      = "localhost/builder:test"
	// loader is the base of the tools image. Unlike its maker's build, conda-forge's kubectl needs the dynamic loader.
	loader = "localhost/loader:test"
)

// Store is a test's own buildah storage.
type Store struct {
	t     testing.TB
	flags []string
}

// NewStore returns an empty store that lasts as long as the test.
func NewStore(t testing.TB) *Store {
	t.Helper()
	_, err := exec.LookPath("buildah")
	require.NoError(t, err, "these tests need buildah")
	// Not t.TempDir, whose paths can exceed buildah's limit of 50 characters for a run root.
	folder, err := os.MkdirTemp("/tmp", "buildah") //nolint:usetesting // See above.
	require.NoError(t, err)
	store := &Store{t: t, flags: []string{"--root", folder + "/root", "--runroot", folder + "/run", "--storage-driver", "vfs"}}
	t.Cleanup(func() {
		// Without root, the stored files belong to other users, and only buildah can remove them.
		store.Run("rm", "--all")
		store.Run("rmi", "--all", "--force")
		require.NoError(t, os.RemoveAll(folder))
	})
	return store
}

// For returns the same store for the use of a subtest.
func (s *Store) For(t testing.TB) *Store { return &Store{t: t, flags: s.flags} }

// Command returns a buildah command that uses this store.
func (s *Store) Command(args ...string) *exec.Cmd {
	command := exec.Command("buildah", slices.Concat(s.flags, args)...) //nolint:noctx // It also runs after the test's context has ended.
	command.Env = append(os.Environ(), "BUILDAH_ISOLATION=chroot")
	return command
}

// Run runs buildah, which must succeed, and returns its standard output.
func (s *Store) Run(args ...string) string {
	s.t.Helper()
	return s.output(s.Command(args...))
}

func (s *Store) output(command *exec.Cmd) string {
	s.t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(s.t, err, "%s\n%s%s", command, stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}

// BuildGate builds the Dockerfile's default target through `make image`, and returns the image's name.
func (s *Store) BuildGate() string {
	s.t.Helper()
	const name = "localhost/rollout-gate:test"
	s.output(s.Make("image", "IMAGE="+name))
	return name
}

// Make returns a command that runs one of the repository's targets with this store and no network. The builder is this
// machine's Go, mounted at its usual paths so that the module and build caches serve the build. The arguments may set
// more variables, and IMAGE_FLAGS among them adds to the flags that are set here.
func (s *Store) Make(args ...string) *exec.Cmd {
	s.t.Helper()
	testbed.Binary(s.t) // Fills both caches.
	folders := strings.Split(s.output(exec.CommandContext(s.t.Context(), "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE")), "\n")
	goRoot, modules, cache := folders[0], folders[1], folders[2]
	if s.Command("inspect", "--type=image", builder).Run() != nil {
		container := s.Run("from", "scratch")
		for _, name := range []string{"sh", "curl", "sha256sum", "tar", "gzip", "install"} {
			program, err := exec.LookPath(name)
			require.NoError(s.t, err)
			s.AddProgram(container, program, "/bin/"+name)
		}
		s.Run("copy", container, certificates, certificates)
		s.Run("config", "--env", "PATH=/bin:"+goRoot+"/bin", "--env", "GOMODCACHE="+modules, "--env", "GOCACHE="+cache,
			"--env", "GOTMPDIR=/", "--env", "GOPROXY=off", "--env", "GOTOOLCHAIN=local", container)
		s.Run("commit", "--rm", container, builder)

		container = s.Run("from", "scratch")
		s.AddProgram(container, "/bin/true", "/bin/true")
		s.Run("commit", "--rm", container, loader)
	}

	flags := []string{"--isolation chroot --pull-never"}
	for _, folder := range folders {
		flags = append(flags, "--volume "+folder+":"+folder)
	}
	for _, arg := range args {
		if more, found := strings.CutPrefix(arg, "IMAGE_FLAGS="); found {
			flags = append(flags, more)
		}
	}
	defaults := []string{
		"-C", testbed.Root(s.t), "VERSION=" + Version, "ENGINE=buildah " + strings.Join(s.flags, " "),
		"BUILDER=" + builder, "BASE=" + loader, "BUILD_FLAGS=", "PUSH_FLAGS=--tls-verify=false",
	}
	return exec.CommandContext(s.t.Context(), "make", slices.Concat(defaults, args, []string{"IMAGE_FLAGS=" + strings.Join(flags, " ")})...)
}

var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

// AddProgram copies one of this machine's programs into a container, along with any shared libraries it needs.
func (s *Store) AddProgram(container, program, destination string) {
	s.t.Helper()
	files := map[string]string{destination: program}
	libraries, _ := exec.CommandContext(s.t.Context(), "ldd", program).Output() // It fails on a static program.
	for _, match := range libraryPath.FindAllStringSubmatch(string(libraries), -1) {
		files[match[1]] = match[1]
	}
	// One copy of a folder is much quicker than one for each file.
	folder := s.t.TempDir()
	for inside, here := range files {
		s.output(exec.CommandContext(s.t.Context(), "install", "-D", here, filepath.Join(folder, inside)))
	}
	s.Run("copy", container, folder, "/")
}
