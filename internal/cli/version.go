package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by a release build, with the linker's -X flag.
var version string

func versionLine() string {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	if name == "" {
		name = "(devel)"
	}
	return fmt.Sprintf("%s %s (%s, %s/%s)\n", program, name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
