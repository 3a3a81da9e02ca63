// Package commandline judges a command line part by part: what each simple command reads and writes, and whether a
// grant or an allow rule may cover it. It is pure, so approvald and the requester reach the same parts from the same
// text. Whatever it cannot work out, it leaves to a person.
package commandline

import (
	"slices"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Effect says how much a part does.
type Effect uint8

const (
	// Acts is any command that needs a rule, a grant or a person.
	Acts Effect = iota
	// Reads is a plain read or a filter, such as "git log" or "tail -5".
	Reads
	// Nothing is a command such as "true", "echo" or a "cd" within the project.
	Nothing
)

// Obstacle says in plain words why no prefix may cover a part. It never quotes the command, so it is safe to show.
type Obstacle string

// The obstacles.
const (
	Unclear        Obstacle = "what it does cannot be worked out from its text"
	RunsProgram    Obstacle = "an option or argument runs another program"
	LoadsCode      Obstacle = "it sets a variable that can load code or redirect a program"
	LeavesProject  Obstacle = "it runs outside the project"
	WritesOutside  Obstacle = "it may write outside the project"
	TouchesGuarded Obstacle = "it touches a credential, or the settings of git or an agent"
	OtherRemote    Obstacle = "it names another remote"
	Installs       Obstacle = "it installs or runs a package that the project does not name"
	Destructive    Obstacle = "an option makes it delete, overwrite or override more than usual"
	RequesterSays  Obstacle = "on the requester's machine it leads to a credential, a protected file or a place outside the project"
)

// Part is one simple command of a line. Text that cannot be split is one part, with an Obstacle.
type Part struct {
	// Start and End are its place in the text, in bytes.
	Start, End int
	// Args are its leading literal arguments, which prefixes are matched against. What changes nothing is left out:
	// harmless variables, wrappers such as timeout, and git's -C within the project. They may hold secrets.
	Args []string
	// Dir is where it runs, after any cd. It is empty if that is not known.
	Dir    string
	Effect Effect
	// Risks are its flags. A prefix covers only those that its reviewer saw. A part with any always Acts.
	Risks []pb.Risk
	// Reads and Writes are the absolute paths that it names. Of a program that is not known, every argument may be written.
	Reads, Writes []string
	// Obstacle is empty if a prefix may cover it. A part with one always Acts.
	Obstacle Obstacle
	// MustSpell, if not 0, says that the Obstacle is only an address or an outside path among that many of its first Args.
	// A prefix that spells them all out covers it, since its maker saw them.
	MustSpell int
	// Suggested is the narrowest useful prefix of Args, or nil if there is none that is safe to offer.
	Suggested []string
	// ToCheck is what the requester has to confirm.
	ToCheck Checks

	// needsWord marks a part that cannot be judged unless the requester has looked at its files.
	needsWord bool
	// globsOptions marks a pattern that could stand for a name that starts with a dash.
	globsOptions bool
}

// NeedsCover reports whether the part needs a rule, a grant or a person.
func (p Part) NeedsCover() bool { return p.Effect == Acts }

// CoveredBy reports whether a grant or allow rule for this prefix fits. The caller still checks Dir and Risks.
func (p Part) CoveredBy(prefix []string) bool { return p.CoveredAs(p.Args, prefix) }

// CoveredAs is CoveredBy for the part's arguments as they are written, with what Args leaves out.
func (p Part) CoveredAs(args, prefix []string) bool {
	return p.Coverable() && len(prefix) >= p.ShortestPrefix(args) && len(prefix) <= len(args) && slices.Equal(prefix, args[:len(prefix)])
}

// Coverable reports whether some prefix may cover the part.
func (p Part) Coverable() bool { return p.Obstacle == "" || p.MustSpell > 0 }

// ShortestPrefix returns how many of args a prefix needs to cover the part. They are Args, or those as they are written.
func (p Part) ShortestPrefix(args []string) int {
	if p.MustSpell == 0 {
		return 1
	}
	return max(1, p.MustSpell+len(args)-len(p.Args))
}

// Line is a judged command line. It has at least one part.
type Line struct{ Parts []Part }

// OnlyReads reports whether no part needs cover.
func (l Line) OnlyReads() bool { return !slices.ContainsFunc(l.Parts, Part.NeedsCover) }
