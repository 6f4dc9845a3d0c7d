package toolbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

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
