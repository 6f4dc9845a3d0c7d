//go:build !linux

package githubaction

// copyOwner has nothing to do, since container actions run only on Linux.
func copyOwner(_, _ string) {}
