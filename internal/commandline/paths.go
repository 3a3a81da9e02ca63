package commandline

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/shell"
)

// Checks is what the requester has to confirm of a part, since the text cannot show it.
type Checks struct {
	Looks []Look
	// Git is set for a read by git, whose settings and commits decide what it runs and shows in each of GitDirs.
	Git     *programs.Reading
	GitDirs []string
}

// Look is a path that the requester has to look at.
type Look struct {
	// Dir is where the command runs, and Name is the path as it was given.
	Dir, Name string
	// Glob marks a Name with wildcards.
	Glob    bool
	Want    Want
	Descent programs.Descent
}

// Want is what a path has to be.
type Want uint8

// The wants.
const (
	Readable Want = iota // no credential, nor one below it as far as the Descent goes
	Writable             // an ordinary file of the project
	Direct               // a directory that no symbolic link leads to
	Absent               // not there, so it names a branch
)

// look hands a path to the requester, and returns its absolute forms.
func (c *command) look(arg shell.Arg, look Look) (files []string) {
	look.Name, look.Glob = arg.Value, arg.Form == shell.Glob
	c.judge.pathsLeft -= len(c.dirs)
	if c.judge.pathsLeft < 0 || len(arg.Value) > maxPathBytes || arg.Form > shell.Glob || climbsBack(arg.Value) {
		c.block(Unclear)
		return nil
	}
	c.needsWord = c.needsWord || look.Glob || look.Want == Direct
	c.globsOptions = c.globsOptions || look.Glob && strings.IndexAny(arg.Value, "*?") == 0
	c.blockIf(look.Glob && strings.HasPrefix(arg.Value, "-"), Unclear)
	for _, look.Dir = range c.dirs {
		c.ToCheck.Looks = append(c.ToCheck.Looks, look)
		files = append(files, Place{Dir: look.Dir}.abs(arg.Value))
	}
	return files
}

func (c *command) reads(arg shell.Arg, descent programs.Descent) {
	if arg.Value == "/dev/null" {
		return
	}
	for _, file := range c.look(arg, Look{Want: Readable, Descent: descent}) {
		c.Reads = append(c.Reads, file)
		c.blockIf(c.judge.at.Classify(file) == Credential, TouchesGuarded)
	}
}

func (c *command) writes(arg shell.Arg) {
	if arg.Value == "/dev/null" {
		return
	}
	for _, file := range c.look(arg, Look{Want: Writable}) {
		c.Writes = append(c.Writes, file)
		kind := c.judge.at.Classify(file)
		c.blockIf(kind == Outside, WritesOutside)
		c.blockIf(kind != InProject, TouchesGuarded)
	}
}

// enter returns the directories that a cd leads to.
func (c *command) enter(arg shell.Arg) (next dirs) {
	if arg.Form != shell.Literal || arg.Value == "" || strings.ContainsAny(arg.Value[:1], "-+") {
		c.block(Unclear)
		return nil
	}
	for _, dir := range c.look(arg, Look{Want: Direct}) {
		if len(dir) > maxPathBytes {
			c.block(Unclear)
			return nil
		}
		c.blockIf(c.judge.at.Classify(dir) > InProject, TouchesGuarded)
		next = append(next, dir)
	}
	return next
}

var (
	remoteAddress = regexp.MustCompile(`://|^[\w.-]+@[\w.-]+:`)
	localAddress  = regexp.MustCompile(`^(--?[\w-]+=)?https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/[\w./?=&-]*)?$`)
)

// arguments takes every argument of a program that may write for a path that it writes, and every piece of one too.
// A command that it launches has the further arguments.
func (c *command) arguments(args []shell.Arg, texts map[int]bool, further int) {
	var moves, climbs bool
	for i := 1; i < len(args); i++ {
		arg, after := args[i], len(args)-1-i+further
		name, _, _ := strings.Cut(arg.Value, "=")
		moves = moves || strings.HasPrefix(name, "-C") || programs.Listed("--directory --dir --cwd --prefix --chdir -chdir --project --root", name)
		switch {
		case arg.Form == shell.Glob && !globsValue(arg):
			c.writes(arg)
		case texts[i], localAddress.MatchString(arg.Value):
		case remoteAddress.MatchString(arg.Value):
			c.foreign, c.afterForeign = OtherRemote, after
		default:
			for _, piece := range pieces(arg.Value) {
				c.blockIf(strings.HasPrefix(piece, "~"), WritesOutside)
				if path.IsAbs(piece) && piece != "/dev/null" && c.judge.at.Classify(piece) == Outside {
					c.foreign, c.afterForeign = WritesOutside, after
					c.reads(shell.Arg{Value: piece}, programs.Descent{})
					continue
				}
				c.writes(shell.Arg{Value: piece})
				climbs = climbs || strings.HasPrefix(path.Clean(piece)+"/", "../")
			}
		}
	}
	// The program takes its paths from another directory.
	c.blockIf(moves && climbs, WritesOutside)
}

// globsValue reports a pattern such as --include=*.go. Whatever file it may fit, it stays that option.
func globsValue(arg shell.Arg) bool {
	name, _, found := strings.Cut(arg.Value, "=")
	return found && strings.HasPrefix(name, "--") && !strings.ContainsAny(name, "*?")
}

// pieces returns the paths that an argument may hold, as in --out=PATH, -oPATH, @PATH and type=local,dest=PATH.
func pieces(arg string) []string {
	found := strings.FieldsFunc(arg, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`=,:;@<>'"`, r) })
	for _, piece := range found {
		if len(piece) > 2 && piece[0] == '-' && piece[1] != '-' {
			found = append(found, piece[2:], strings.TrimLeftFunc(piece[1:], unicode.IsLetter))
		}
	}
	found = append(found, arg)
	if _, value, assigns := strings.Cut(arg, "="); assigns {
		found = append(found, value)
	}
	slices.Sort(found)
	// A bare option names no file. One with a slash may, after "--".
	return slices.DeleteFunc(slices.Compact(found), func(piece string) bool {
		return piece == "" || piece[0] == '-' && !strings.Contains(piece, "/")
	})
}
