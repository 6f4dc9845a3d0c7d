// Package release tells one release from another, so that a fleet resumes only its own work.
package release

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Description is what is known of a release before it starts.
type Description struct {
	// ID is the user's name for the release. It vouches for whatever the command reads out of sight.
	ID string
	// Command deploys the release, in an environment that Getenv reads.
	Command []string
	Getenv  func(string) string
	// Criteria are the settings that say what must pass. They are compared as JSON.
	Criteria any
	// Files are the files and folders that the criteria name.
	Files     []string
	Recursive bool
}

// Identity is equal for two runs of one release.
type Identity struct {
	Fingerprint string
	// Doubt says why another release could have the same fingerprint. It is empty if none could.
	Doubt string
}

// Identify digests a release. It runs nothing.
func Identify(d Description) (Identity, error) {
	s := &scan{digest: sha256.New(), getenv: d.Getenv, readsScripts: d.ID == "", assigned: map[string]bool{}, seen: map[string]bool{}}
	if err := json.NewEncoder(s.digest).Encode([]any{d.ID, d.Command, d.Criteria}); err != nil {
		return Identity{}, fmt.Errorf("describing the release: %w", err)
	}
	if len(d.Command) == 0 {
		s.doubt("there is no deploy command")
	}
	s.command(d.Command)
	for _, path := range d.Files {
		s.path(path, d.Recursive)
	}
	identity := Identity{Fingerprint: fmt.Sprintf("sha256:%x", s.digest.Sum(nil))}
	if d.ID == "" {
		identity.Doubt = s.firstDoubt
	}
	return identity, nil
}

// A scan adds everything that a command reads to a digest, and notes where it cannot.
type scan struct {
	digest       hash.Hash
	firstDoubt   string
	getenv       func(string) string
	readsScripts bool
	// assigned holds the variables that scripts set, and seen the functions and scripts already scanned.
	assigned, seen map[string]bool
}

func (s *scan) doubt(format string, args ...any) {
	if s.firstDoubt == "" {
		s.firstDoubt = fmt.Sprintf(format, args...)
	}
}

func (s *scan) add(name, value string) {
	_, _ = fmt.Fprintf(s.digest, "%q=%q\n", name, value)
}

// path adds a file, the manifests of a folder, or what a pattern matches.
func (s *scan) path(pattern string, recursive bool) {
	if pattern == "-" {
		return
	}
	matches, _ := filepath.Glob(pattern)
	if _, err := os.Stat(pattern); err == nil {
		matches = append(matches, pattern)
	}
	if len(matches) == 0 {
		s.doubt("the command reads something that is not a local file")
	}
	for _, match := range slices.Compact(matches) {
		if info, err := os.Stat(match); err == nil && info.IsDir() {
			s.folder(match, recursive)
		} else {
			s.file(match)
		}
	}
}

func (s *scan) folder(root string, recursive bool) {
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && !recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)):
			s.file(filepath.Join(root, path))
		}
		return nil
	})
	if err != nil {
		s.doubt("the folder %s cannot be read", root)
	}
}

func (s *scan) file(path string) {
	content := sha256.New()
	if err := copyFile(content, path); err != nil {
		s.doubt("%s cannot be read ahead of time", path)
	}
	s.add(path, string(content.Sum(nil)))
}

// copyFile reads regular files only: what is taken from a pipe is lost to its real reader.
func copyFile(to io.Writer, path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return fs.ErrInvalid
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
