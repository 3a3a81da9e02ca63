package commandline

import (
	"path"
	"strings"

	"github.com/approvald/approvald/internal/programs"
)

// Place is where a command or tool runs. Its paths are absolute, or empty if they are not known.
type Place struct {
	Dir, Root, Home string
	// GatePaths are approvald's own files and directories, apart from those in the usual places.
	GatePaths []string
}

// PathKind says what a path is to a project.
type PathKind uint8

const (
	// Outside is a path that is not below the project's root, or not known to be.
	Outside PathKind = iota
	// InProject is an ordinary file of the project. It is the only kind that "edits in this project" covers.
	InProject
	// Protected decides how an agent is gated, or what git or a shell runs unasked.
	Protected
	// Credential is a secret by its name, or one of approvald's own files.
	Credential
)

// Classify judges a path by its name alone. The requester resolves symbolic links first.
func (at Place) Classify(file string) PathKind {
	file = at.abs(file)
	switch {
	case programs.IsCredential(file) || at.isGatePath(file):
		return Credential
	case programs.IsProtected(file) || at.isUserSetting(file):
		return Protected
	case Within(at.Root, file) && (at.Root != "/" || !programs.IsSystemPath(file)):
		return InProject
	}
	return Outside
}

// isUserSetting reports a hidden file of the home directory, which no project that holds the whole of it owns.
func (at Place) isUserSetting(file string) bool {
	return Within(at.Root, at.Home) && strings.HasPrefix(file, strings.TrimSuffix(at.Home, "/")+"/.")
}

// Within reports whether an absolute, clean path is dir or lies below it.
func Within(dir, file string) bool {
	rest, found := strings.CutPrefix(file, strings.TrimSuffix(dir, "/"))
	return found && path.IsAbs(dir) && path.IsAbs(file) && (rest == "" || rest[0] == '/')
}

func (at Place) abs(file string) string {
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Join(at.Dir, file)
}

func (at Place) isGatePath(file string) bool {
	for _, own := range at.GatePaths {
		if Within(strings.ToLower(own), strings.ToLower(file)) {
			return true
		}
	}
	return programs.IsGateState(file)
}
