package githubaction

import (
	"os"
	"syscall"
)

func copyOwner(from, to string) {
	var status syscall.Stat_t
	if syscall.Stat(from, &status) == nil {
		_ = os.Lchown(to, int(status.Uid), int(status.Gid)) // The reports can be read in any case.
	}
}
