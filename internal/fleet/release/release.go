// Package release tells one release from another, so that a fleet resumes only its own work.
//
// A script, Helm or Kustomize may read anything, so only the user can say that two runs of one are the same.
// Plain kubectl is the exception, because its arguments name all that it reads.
package release

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

// Description is what is known of a release before it starts.
type Description struct {
	// ID is the user's name for the release. It stands for whatever the command reads that the gate cannot see.
	ID      string
	Command []string
	// Settings say what must pass. They are compared as JSON.
	Settings any
	// Manifests are the files and folders of the gate's -f, and Recursive is its -R.
	Manifests []string
	Recursive bool
	// Loaded holds the rules and the analysis templates.
	Loaded []File
}

// File is a file that has been read already.
type File struct {
	Name    string
	Content []byte
}

// Identity is equal for two runs of one release.
type Identity struct {
	Fingerprint string
	// Unverifiable says why another release could have the same fingerprint. It is nil if none could.
	Unverifiable error
}

// Identify digests a release. It runs nothing.
func Identify(d Description) (Identity, error) {
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode([]any{d.ID, d.Command, d.Settings}); err != nil {
		return Identity{}, fmt.Errorf("describing the release: %w", err)
	}
	files, recursive, unverifiable := inputOf(d.Command)
	for _, path := range files {
		unverifiable = cmp.Or(unverifiable, addPath(digest, path, recursive))
	}
	for _, path := range d.Manifests {
		unverifiable = cmp.Or(unverifiable, addPath(digest, path, d.Recursive))
	}
	for _, file := range d.Loaded {
		addContent(digest, file)
	}
	if d.ID != "" {
		unverifiable = nil
	}
	return Identity{Fingerprint: fmt.Sprintf("sha256:%x", digest.Sum(nil)), Unverifiable: unverifiable}, nil
}

// addPath adds a file, or those of a folder that kubectl takes for manifests.
func addPath(digest hash.Hash, root string, recursive bool) error {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return addFile(digest, root)
	}
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return yamldoc.FileError(filepath.Join(root, path), err)
		case entry.IsDir() && path != "." && !recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)):
			return addFile(digest, filepath.Join(root, path))
		}
		return nil
	})
}

func addFile(digest hash.Hash, path string) error {
	// Reading a pipe would take its content from the command.
	// The message leaves out the path, as a URL may hold a password.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return errors.New("the command reads something that is not a local file")
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return yamldoc.FileError(path, err)
	}
	addContent(digest, File{Name: path, Content: content})
	return nil
}

func addContent(digest hash.Hash, file File) {
	fmt.Fprintf(digest, "%q %x\n", filepath.ToSlash(file.Name), sha256.Sum256(file.Content))
}
