// Package pass is the requester's half of judging a call: it looks at the files, which approvald cannot see.
// It recognises the calls that only read, so that a hook that sees every call need not ask about them.
// Whatever it does not know does not pass.
package pass

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/programs"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Workspace describes the project for approvald.
func (p *Place) Workspace() *approvaldv1.Workspace {
	return &approvaldv1.Workspace{Root: p.root, Home: p.home, GatePaths: p.own}
}

func (p *Place) judged() commandline.Place {
	return commandline.Place{Dir: p.dir, Root: p.root, Home: p.home, GatePaths: p.own}
}

// Check gives the requester's word on each part of shell text, and reports whether they are all plain reads.
// Then it vouches for none: a requester that asks about such a line wants a person to see it.
func (p *Place) Check(text string) (w *approvaldv1.Workspace, onlyReads bool) {
	w = p.Workspace()
	if p.dir == "" {
		return w, false
	}
	onlyReads = true
	acted := false
	for _, part := range commandline.Judge(text, p.judged()).Parts {
		check := &approvaldv1.PartCheck{Start: uint32(part.Start), End: uint32(part.End)}
		if part.Coverable() {
			check.Uncoverable = !p.confirms(part.ToCheck)
			// An earlier part may change what git has to show.
			stale := acted && part.ToCheck.Git != nil && showsContent(*part.ToCheck.Git)
			check.PlainRead = !part.NeedsCover() && !check.Uncoverable && !stale
		}
		onlyReads, acted = onlyReads && check.PlainRead, acted || part.NeedsCover()
		w.Parts = append(w.Parts, check)
	}
	if onlyReads {
		VouchForNothing(w)
	}
	return w, onlyReads
}

// VouchForNothing makes plain reads need cover like any other command.
func VouchForNothing(w *approvaldv1.Workspace) {
	for _, check := range w.Parts {
		check.PlainRead = false
	}
}

func (p *Place) confirms(checks commandline.Checks) bool {
	for _, look := range checks.Looks {
		here := p.In(look.Dir)
		names, plain := []string{look.Name}, true
		if look.Glob {
			names, plain = here.expand(look.Name)
		}
		if !plain || slices.ContainsFunc(names, func(name string) bool { return !here.fits(name, look) }) {
			return false
		}
	}
	return !slices.ContainsFunc(checks.GitDirs, func(dir string) bool { return !p.In(dir).gitSpares(*checks.Git) })
}

func (p *Place) fits(name string, look commandline.Look) bool {
	switch look.Want {
	case commandline.Readable:
		return !p.Secret(name) && (!look.Descent.Below || p.clearOfSecrets([]string{name}, look.Descent))
	case commandline.Writable:
		return !p.Secret(name) && p.judged().Classify(p.resolve(name)) == commandline.InProject
	case commandline.Direct:
		searched := os.Getenv("CDPATH") != "" && !filepath.IsAbs(name) && name != "." && name != ".." && !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../")
		return !searched && p.resolve(name) == filepath.Clean(p.Join(name)) && !p.Secret(name)
	}
	return !p.exists(name)
}

// expand returns the names that a shell finds for a pattern, and whether they are few and all read as plain paths.
func (p *Place) expand(pattern string) (names []string, plain bool) {
	const most = 2000
	names = []string{""}
	if filepath.IsAbs(pattern) {
		names = []string{"/"}
	}
	for part := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return r == '/' }) {
		var found []string
		for _, dir := range names {
			found = append(found, p.matches(dir, part)...)
			if len(found) > most {
				return nil, false
			}
		}
		names = found
	}
	return names, !slices.ContainsFunc(names, func(name string) bool {
		return strings.ContainsAny(name[:1], "-+:@~") || strings.Contains(name, "=")
	})
}

// matches is wider than any shell: it ignores case, and lets "?" stand for any number of bytes, as locales differ.
func (p *Place) matches(dir, pattern string) (names []string) {
	if !strings.ContainsAny(pattern, "*?") {
		return []string{filepath.Join(dir, pattern)}
	}
	entries, _ := os.ReadDir(p.Join(dir)) // A shell finds nothing in what it cannot read.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && fitsAny([]string{pattern}, entry.Name()) {
			names = append(names, filepath.Join(dir, entry.Name()))
		}
	}
	return names
}

// fitsAny is true for a pattern that says more than * and ? can, and if there are none.
func fitsAny(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		fits, _ := filepath.Match(strings.ToLower(strings.ReplaceAll(pattern, "?", "*")), strings.ToLower(name))
		return fits || pattern == "" || strings.ContainsAny(pattern, `[{/\!`)
	})
}

// everything is how the agents' own tools read a directory.
var everything = programs.Descent{Below: true, Hidden: true}
