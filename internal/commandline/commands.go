package commandline

import (
	"slices"

	"github.com/approvald/approvald/internal/shell"
)

// Commands is every command that a line may run, for deny and ask rules.
type Commands struct {
	// Blind is whether the line may also run something that cannot be seen. Then nothing in it is covered.
	Blind bool

	argv []string
}

// Find looks for commands, also inside wrappers, substitutions and nested scripts.
func Find(text string) Commands {
	argv, simple := shell.SimpleCommand(text)
	return Commands{Blind: !simple, argv: argv}
}

// Match reports whether a command starts with these whole arguments, whatever its quoting, its program's directory
// and the options before its subcommand.
func (c Commands) Match(prefix []string) bool {
	return len(prefix) > 0 && len(prefix) <= len(c.argv) && slices.Equal(prefix, c.argv[:len(prefix)])
}

// MayMatch is Match, and also true where an argument that is only known at run time could make it so.
// A line that may match a deny or ask rule is not covered.
func (c Commands) MayMatch(prefix []string) bool { return c.Blind || c.Match(prefix) }
