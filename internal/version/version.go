// Package version says which release a binary belongs to.
package version

import "runtime/debug"

// stamped is set by the Makefile. `go install` leaves it empty and records the module's version instead.
var stamped string

// String returns the release, or "(devel)" for an untagged build.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && stamped == "" {
		return info.Main.Version
	}
	return stamped
}
