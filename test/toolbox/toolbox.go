// Package toolbox installs the programs that the tests run, at pinned versions, in the user's cache folder.
package toolbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// A bundle is a set of conda-forge packages that are installed together.
type bundle struct {
	name     string
	packages []string
}

var controlPlane = bundle{"control-plane", []string{"kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"}}

var bundles = map[string]bundle{
	"etcd":                    controlPlane,
	"kube-apiserver":          controlPlane,
	"kube-controller-manager": controlPlane,
	"kubectl":                 controlPlane,
	"prometheus":              {"prometheus", []string{"prometheus=2.34.0"}},
	"act":                     {"act", []string{"act=0.2.87"}},
	"actionlint":              {"actionlint", []string{"actionlint=1.7.12"}},
	"golangci-lint":           {"golangci-lint", []string{"golangci-lint=2.12.2"}},
	"shellcheck":              {"shellcheck", []string{"shellcheck=0.11.0"}},
}

// Path returns where a program is, installing it first if need be. A program in the folder that TESTBED_TOOLS
// names is used as it is.
func Path(ctx context.Context, program string) (string, error) {
	wanted, known := bundles[program]
	if !known {
		return "", fmt.Errorf("no tool is called %q", program)
	}
	if own := os.Getenv("TESTBED_TOOLS"); own != "" && exists(filepath.Join(own, program)) {
		return filepath.Join(own, program), nil
	}
	folder, err := Ensure(wanted.name+"-"+wanted.versions(), func(folder string) error { return wanted.install(ctx, folder) })
	return filepath.Join(folder, "bin", program), err
}

func (b bundle) versions() string {
	versions := make([]string, len(b.packages))
	for i, spec := range b.packages {
		_, versions[i], _ = strings.Cut(spec, "=")
	}
	return strings.Join(versions, "-")
}

func (b bundle) install(ctx context.Context, folder string) error {
	packages := strings.Join(b.packages, " ")
	if _, err := exec.LookPath("micromamba"); err != nil {
		return fmt.Errorf("install micromamba, or put the programs of %s in a folder and name it in TESTBED_TOOLS", packages)
	}
	fmt.Fprintln(os.Stderr, "Installing", packages)
	args := []string{"create", "--yes", "--quiet", "--prefix", folder, "--override-channels", "--channel", "conda-forge"}
	return Run(exec.CommandContext(ctx, "micromamba", append(args, b.packages...)...))
}

// Ensure returns the cache's folder of this name, after fill has created it once without an error.
// Other processes wait meanwhile.
func Ensure(name string, fill func(folder string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "rollout-gate-test", name)
	done := filepath.Join(folder, ".complete")
	return folder, Locked(folder+".lock", func() error {
		if exists(done) {
			return nil
		}
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
		if err := fill(folder); err != nil {
			return err
		}
		return os.WriteFile(done, nil, 0o600)
	})
}

// Locked runs work while no other process holds the lock file.
func Locked(file string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
		return err
	}
	lock, err := os.OpenFile(file, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", file, err)
	}
	return work()
}

// Run runs a command, and puts its output in the error if it fails.
func Run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}

// Root returns the top of the checkout that holds the working directory.
func Root() (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(folder, "test", "toolbox")) {
		if folder == filepath.Dir(folder) {
			return "", errors.New("the working directory is outside the checkout")
		}
		folder = filepath.Dir(folder)
	}
	return folder, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
