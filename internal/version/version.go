// Package version says which build of Linkfleet is running.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// String returns the version that Go derived from the checkout's tag or commit,
// the commit's time, and the toolchain.
func String() string {
	version, committed := "(devel)", ""
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.time" {
				committed = "committed " + setting.Value + ", "
			}
		}
	}
	return fmt.Sprintf("%s (%s%s, %s/%s)", version, committed, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
