package sink

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2/maybe"
)

// maxLinks is the kernel's own limit on a chain of symbolic links.
const maxLinks = 40

// File is a place to write that has been checked.
type File struct {
	// Path is absolute, with symbolic links followed, so two names for one file have the same.
	Path string
	// Device says that Path is a pipe, a device or an open descriptor, which cannot be replaced.
	Device bool
	// mode is that of the file that was there when the path was checked, or zero.
	mode fs.FileMode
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
	if exists {
		file.mode = info.Mode().Perm()
	}
	return file, Cause(file.probe())
}

// SameFile reports whether two paths name one regular file, by any spelling or link. The file need not exist yet.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	folderA, errA := os.Stat(filepath.Dir(a))
	folderB, errB := os.Stat(filepath.Dir(b))
	return errA == nil && errB == nil && os.SameFile(folderA, folderB) && filepath.Base(a) == filepath.Base(b)
}

func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

// resolve follows links to where the file is or will be, making folders on the way.
// filepath.EvalSymlinks alone fails on a link whose file does not exist yet.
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
		path = link
		if !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return "", syscall.ELOOP
}

func (f File) probe() error {
	temporary, err := os.CreateTemp(filepath.Dir(f.Path), ".rollout-gate-")
	if err == nil {
		return errors.Join(temporary.Close(), os.Remove(temporary.Name()))
	}
	existing, openErr := os.OpenFile(f.Path, os.O_WRONLY, 0)
	if openErr != nil {
		return err
	}
	return existing.Close()
}

// permissions leaves a new file to the umask, since later steps may run as another user.
func (f File) permissions() fs.FileMode { return cmp.Or(f.mode, 0o666) }

// Replace gives a regular file new content in one step.
func (f File) Replace(content []byte) error {
	// The folder was there at the start, but a long wait gives a clean-up time to remove it.
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return Cause(err)
	}
	err := maybe.WriteFile(f.Path, content, f.permissions())
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EBUSY) {
		// A file that is a mount of its own, or lies in a read-only folder, can only be written in place.
		err = os.WriteFile(f.Path, content, f.permissions())
	}
	return Cause(err)
}

// Discard removes a regular file, or empties one that cannot be removed.
func (f File) Discard() {
	if err := os.Remove(f.Path); err != nil {
		_ = os.Truncate(f.Path, 0)
	}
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
