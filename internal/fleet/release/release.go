// Package release tells one release from another, so that a fleet resumes only its own work.
//
// A script, Helm or Kustomize may read anything, so only the user can say that two runs of one are the same.
// The one command that needs no such word is plain kubectl, whose input is all in sight.
package release

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/manifest"
)

// Description is what is known of a release before it starts.
type Description struct {
	// ID is the user's name for the release. It vouches for whatever the command reads out of sight.
	ID      string
	Command []string
	// Criteria are the settings that say what must pass. They are compared as JSON.
	Criteria any
	// Files are the files and folders that the criteria name.
	Files     []string
	Recursive bool
}

// Identity is equal for two runs of one release.
type Identity struct {
	Fingerprint string
	// Doubt says why another release could have the same fingerprint. It is nil if none could.
	Doubt error
}

// Identify digests a release. It runs nothing.
func Identify(d Description) (Identity, error) {
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode([]any{d.ID, d.Command, d.Criteria}); err != nil {
		return Identity{}, fmt.Errorf("describing the release: %w", err)
	}
	files, recursive, doubt := inputOf(d.Command)
	for _, path := range files {
		doubt = cmp.Or(doubt, addPath(digest, path, recursive))
	}
	for _, path := range d.Files {
		doubt = cmp.Or(doubt, addPath(digest, path, d.Recursive))
	}
	if d.ID != "" {
		doubt = nil
	}
	return Identity{Fingerprint: fmt.Sprintf("sha256:%x", digest.Sum(nil)), Doubt: doubt}, nil
}

// addPath adds a file, or those of a folder that kubectl takes for manifests.
func addPath(digest io.Writer, root string, recursive bool) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return addFile(digest, root)
	}
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return manifest.FileError(filepath.Join(root, path), err)
		case entry.IsDir() && path != "." && !recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)):
			return addFile(digest, filepath.Join(root, path))
		}
		return nil
	})
}

func addFile(digest io.Writer, path string) error {
	// What is taken from a pipe is lost to its real reader. The message leaves out the path, as a URL may hold a password.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return errors.New("the command reads something that is not a local file")
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return manifest.FileError(path, err)
	}
	_, err = fmt.Fprintf(digest, "%q %x\n", filepath.ToSlash(path), sha256.Sum256(content))
	return err
}
