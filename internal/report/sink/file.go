package sink

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinks is the kernel's own limit on a chain of symbolic links.
const maxLinks = 40

// File is a place to write that has been checked.
type File struct {
	// Path is absolute, with symbolic links followed, so two names for one file have the same.
	Path string
	// Device says that Path is a pipe, a device or an open descriptor, which cannot be replaced.
	Device bool
}

// Prepare creates the folders above path and checks that it can be written. It changes no file.
func Prepare(path string) (File, error) {
	info, err := os.Stat(path)
	exists := err == nil
	if exists && info.IsDir() || os.IsPathSeparator(path[len(path)-1]) {
		return File{}, errors.New("it is a folder; name a file")
	}
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return File{}, Cause(err)
	}
	if exists && !info.Mode().IsRegular() || isDescriptor(path) {
		return File{Path: filepath.Clean(path), Device: true}, Cause(err)
	}
	resolved, err := resolve(path)
	if err != nil {
		return File{}, Cause(err)
	}
	file := File{Path: resolved}
	return file, Cause(file.probe())
}

// Is reports whether path is another name of this file, by any spelling or link.
func (f File) Is(path string) bool {
	mine, myErr := os.Stat(f.Path)
	other, otherErr := os.Stat(path)
	if myErr == nil && otherErr == nil {
		return os.SameFile(mine, other)
	}
	absolute, err := filepath.Abs(path)
	return err == nil && absolute == f.Path
}

func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

// resolve follows links to where the file is or will be, making folders on the way.
func resolve(path string) (string, error) {
	for range maxLinks {
		folder, name := filepath.Split(path)
		if err := os.MkdirAll(folder+".", 0o777); err != nil {
			return "", err
		}
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		link, notLink := os.Readlink(path)
		if notLink != nil {
			return filepath.Abs(path)
		}
		if path = link; !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return "", syscall.ELOOP
}

func (f File) probe() error {
	temporary, err := f.createBeside()
	if err == nil {
		return errors.Join(temporary.Close(), os.Remove(temporary.Name()))
	}
	if existing, openErr := os.OpenFile(f.Path, os.O_WRONLY, 0); openErr == nil {
		return existing.Close()
	}
	return err
}

// createBeside is os.CreateTemp with the umask's permissions, since later steps may run as another user.
func (f File) createBeside() (*os.File, error) {
	name := filepath.Join(filepath.Dir(f.Path), ".rollout-gate-"+rand.Text())
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// Replace gives a regular file new content in one step.
func (f File) Replace(content []byte) error {
	err := f.swap(content)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EBUSY) {
		// A file that is mounted by itself, or lies in a closed folder, can only be written where it is.
		err = os.WriteFile(f.Path, content, 0o666)
	}
	return Cause(err)
}

// Discard removes a regular file, or empties it, as far as that can be done.
func (f File) Discard() {
	if os.Remove(f.Path) != nil {
		_ = os.Truncate(f.Path, 0)
	}
}

func (f File) swap(content []byte) error {
	// The folder was there at the start, but a long wait gives a clean-up time to remove it.
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return err
	}
	temporary, err := f.createBeside()
	if err != nil {
		return err
	}
	if old, err := os.Stat(f.Path); err == nil {
		_ = temporary.Chmod(old.Mode().Perm()) // Some file systems have no permissions to keep.
	}
	_, err = temporary.Write(content)
	if err = errors.Join(err, temporary.Close()); err == nil {
		err = os.Rename(temporary.Name(), f.Path)
	}
	if err != nil {
		_ = os.Remove(temporary.Name())
	}
	return err
}

// Append adds content to a file that others write too, and takes it back if only a part fits.
func Append(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return Cause(err)
	}
	written, err := file.Write(content)
	if err != nil {
		if info, statErr := file.Stat(); statErr == nil {
			_ = file.Truncate(info.Size() - int64(written))
		}
	}
	return Cause(errors.Join(err, file.Close()))
}

// Cause strips an error of its system call and path, which may be a temporary one that the user never named.
func Cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
