package config

import (
	"path"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/programs"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// mayReach reports whether a part may get into one of the match's directories without naming it: by a pattern, by
// another letter case, or by searching, moving or removing a directory above it.
func (m *Match) mayReach(c *Call, part commandline.Part) bool {
	reaches := func(file string, descends bool) bool {
		return slices.ContainsFunc(m.Under, func(dir string) bool { return leadsInto(dir, file, descends) })
	}
	if c.Kind == pb.Kind_KIND_PLUGIN {
		return slices.ContainsFunc(slices.Concat(part.Reads, part.Writes), func(file string) bool { return reaches(file, true) })
	}
	takesWhole := slices.ContainsFunc(part.Args[:min(2, len(part.Args))], func(word string) bool { return programs.Listed("mv rm cp rsync tar zip", path.Base(word)) })
	return slices.ContainsFunc(part.ToCheck.Looks, func(look commandline.Look) bool {
		file := look.Name
		if !path.IsAbs(file) {
			file = path.Join(look.Dir, file)
		}
		return reaches(path.Clean(file), look.Descent.Below || takesWhole)
	})
}

// leadsInto compares a clean path, which may hold wildcards, with a directory, name by name and in any case.
func leadsInto(dir, file string, descends bool) bool {
	patterns := strings.FieldsFunc(strings.ToLower(file), isSlash)
	for i, name := range strings.FieldsFunc(strings.ToLower(dir), isSlash) {
		if i == len(patterns) {
			return descends
		}
		if name != patterns[i] && !fitsPattern(strings.ReplaceAll(patterns[i], "?", "*"), name) {
			return false
		}
	}
	return true
}

func isSlash(r rune) bool { return r == '/' }
