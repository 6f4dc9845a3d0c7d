package fleet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"github.com/rollout-gate/rollout-gate/internal/fleet/release"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// stateFile is the file of --state. With no path it remembers nothing.
type stateFile struct {
	path    string
	release string
	plan    *Plan
	// identity is written to the file. firstFingerprint is the same release as the first version of the gate wrote it.
	identity         release.Identity
	firstFingerprint string

	// earlier holds the statuses that count for this release.
	earlier  map[string]Status
	warnings []string
	// skipMarks are kept in the file whatever becomes of their clusters, and whether or not the plan has them.
	skipMarks map[string]Status
	// realPath is path with its symbolic links followed, so that a file has one lock under all its names.
	realPath string
	// written is what this run last wrote.
	written []byte
}

// openStateFile checks and reads the file, and changes nothing in it.
func (f *Fleet) openStateFile() (*stateFile, error) {
	s := &stateFile{path: f.options.StateFile, release: f.options.Release, plan: f.Plan}
	if s.path == "" {
		return s, nil
	}
	if info, err := os.Stat(s.path); err == nil && !info.Mode().IsRegular() {
		return nil, s.unwritable(errors.New("it is not a regular file"))
	}
	if input := f.inputAt(s.path); input != "" {
		return nil, fmt.Errorf("--state would overwrite %s, which the run reads", input)
	}
	if err := checkWritable(filepath.Dir(s.path)); err != nil {
		return nil, s.unwritable(err)
	}
	var err error
	s.identity, err = release.Identify(f.describeRelease(f.settings()))
	if err != nil {
		return nil, err
	}
	first, err := release.Identify(f.describeRelease(f.firstSettings()))
	if err != nil {
		return nil, err
	}
	s.firstFingerprint = first.Fingerprint
	return s, s.load()
}

// inputAt returns the input that is the same file as path, if one is.
func (f *Fleet) inputAt(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	options := f.options.Gate
	inputs := slices.Concat([]string{f.options.PlanFile}, options.Targets.Filenames, slices.Sorted(maps.Keys(options.Files)))
	for _, input := range inputs {
		if other, err := os.Stat(input); err == nil && os.SameFile(info, other) {
			return input
		}
	}
	return ""
}

// checkWritable creates a folder, and tries to create a file in it.
func checkWritable(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	probe, err := os.CreateTemp(folder, ".rollout-gate-")
	if err != nil {
		return yamldoc.FileError(folder, err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func (s *stateFile) unwritable(err error) error {
	return fmt.Errorf("--state %s cannot be written: %w", s.path, err)
}

// lockAndLoad keeps other runs off the file, and reads it again since one may have ended a moment ago. The system
// drops the lock when the process ends, however that happens.
func (s *stateFile) lockAndLoad() (unlock func(), err error) {
	if s.path == "" {
		return func() {}, nil
	}
	// A link can be followed only to a file that exists.
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, s.unwritable(err)
	}
	_ = file.Close() // Nothing was written.
	s.realPath, err = filepath.EvalSymlinks(s.path)
	if err != nil {
		return nil, s.unwritable(err)
	}
	// Every write replaces the state file, so the lock needs a file of its own. Removing that would let two runs
	// lock two different files of the same name.
	lock := flock.New(s.realPath+".lock", flock.SetPermissions(0o666))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("--state %s cannot be locked: %w", s.path, err)
	}
	if !locked {
		return nil, fmt.Errorf("--state %s is in use by another run of rollout-gate fleet: "+
			"wait for that run to end, or give each fleet its own state file", s.path)
	}
	unlock = func() { _ = lock.Unlock() }
	if err := s.load(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (s *stateFile) load() error {
	state, err := LoadState(s.path)
	if err != nil {
		return fmt.Errorf("--state: %w", err)
	}
	s.skipMarks = state.skipMarks(s.release)
	if err := s.plan.checkSkipMarks(s.skipMarks); err != nil {
		return fmt.Errorf("--state %s: %w", s.path, err)
	}
	s.earlier = maps.Clone(s.skipMarks)
	s.warnings = nil

	const ignored = "the state in %s is for %s, so no cluster counts as done"
	switch {
	case s.identity.Unverifiable != nil:
		s.warnf("--state cannot resume without --release: %v, so one release cannot be told from the next",
			s.identity.Unverifiable)
	case len(state.Clusters) == len(s.skipMarks):
		// There is nothing to resume.
	case state.Release != "" && state.Release != s.release:
		s.warnf(ignored, s.path, fmt.Sprintf("release %q", state.Release))
	case state.Fingerprint != s.identity.Fingerprint && state.Fingerprint != s.firstFingerprint:
		s.warnf(ignored, s.path, "another release (its command, files, targets or checks differ)")
	default:
		s.earlier = state.statuses()
	}
	if removed := s.plan.notInPlan(s.earlier); len(removed) > 0 {
		s.warnf("no longer in the plan, and left as they are: %s", someOf(removed))
	}
	return nil
}

func (s *stateFile) warnf(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// newSkipMarks returns the clusters that are marked Skip, if somebody has edited the file since this run wrote it.
func (s *stateFile) newSkipMarks() ([]string, error) {
	if s.path == "" || s.isAsWritten() {
		return nil, nil
	}
	state, err := LoadState(s.path)
	if err != nil {
		return nil, err
	}
	marks := state.skipMarks(s.release)
	maps.Copy(s.skipMarks, marks)
	return slices.Sorted(maps.Keys(marks)), nil
}

func (s *stateFile) isAsWritten() bool {
	content, err := os.ReadFile(s.path)
	return err == nil && bytes.Equal(content, s.written)
}

func (s *stateFile) write(statuses []Status) error {
	if s.path == "" {
		return nil
	}
	for i, status := range statuses {
		if _, marked := s.skipMarks[status.Name]; marked {
			statuses[i] = Status{Name: status.Name, Status: result.ClusterSkip}
		}
		statuses[i].Since.Time = statuses[i].Since.UTC()
	}
	for _, name := range s.plan.notInPlan(s.skipMarks) {
		statuses = append(statuses, s.skipMarks[name])
	}
	state := State{Version: stateVersion, Release: s.release, Fingerprint: s.identity.Fingerprint, Clusters: statuses}
	content, err := json.MarshalIndent(state, "", "  ")
	if err != nil {
		return s.unwritable(err)
	}
	content = append(content, '\n')
	if bytes.Equal(content, s.written) && s.isAsWritten() {
		return nil
	}
	if err := maybe.WriteFile(s.realPath, content, 0o666); err != nil {
		return s.unwritable(err)
	}
	s.written = content
	return nil
}
