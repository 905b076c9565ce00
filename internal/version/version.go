// Package version says which build of Linkfleet is running.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// described is the checkout's tag or commit, which make passes to the linker.
// Go's own stamp is missing in worktrees, and wherever GOFLAGS turns it off.
var described string

// String returns the version, and the toolchain that built it.
func String() string {
	stamped := "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = cmp.Or(info.Main.Version, stamped)
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(described, stamped), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
