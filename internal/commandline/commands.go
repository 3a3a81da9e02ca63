package commandline

import (
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/shell"
)

// Commands is every command that a line may run, for deny and ask rules.
type Commands struct {
	// Blind is whether the line may also run something that cannot be seen. Then nothing in it is covered.
	Blind bool

	survey    shell.Survey
	byProgram map[string][][]shell.Arg
	// openEnded is whether a command may be given more arguments than the text shows.
	openEnded bool
}

// Find looks for commands, also inside wrappers, substitutions and nested scripts.
func Find(text string) Commands {
	c := Commands{survey: shell.TakeSurvey(text), byProgram: map[string][][]shell.Arg{}}
	c.Blind = c.survey.Blind
	direct := c.survey.Commands
	c.survey.Commands = nil
	for _, args := range direct {
		for depth := 0; len(args) > 0; depth++ {
			if depth > maxWrappers {
				c.Blind = true
				break
			}
			args = c.add(args)
		}
	}
	return c
}

// add returns the command that this one launches, as "npx tsc" does, if the survey does not follow it.
func (c *Commands) add(args []shell.Arg) (inner []shell.Arg) {
	argv := values(args)
	program, usage := programName(argv[0]), programs.UsageOf(argv)
	c.survey.Commands, c.byProgram[program] = append(c.survey.Commands, args), append(c.byProgram[program], args[1:])
	c.openEnded = c.openEnded || programs.Listed("xargs parallel", program)
	c.Blind = c.Blind || args[0].Form != shell.Literal || program == "alias" || program == "~" ||
		program == "git" && slices.ContainsFunc(argv, func(arg string) bool { return strings.HasPrefix(strings.ToLower(arg), "alias.") })
	switch {
	case program == "approvalctl" && slices.Contains(argv, "--") && len(argv) > 1 && programs.Listed("run mcp", argv[1]):
		return args[slices.Index(argv, "--")+1:]
	case usage.Inner > 0 && !shell.IsWrapper(program):
		return args[usage.Inner:]
	}
	// An option such as git's --exec hides a command in its value.
	c.Blind = c.Blind || usage.Hazard == programs.RunsProgram && programs.HasSubcommands(program)
	return nil
}

// programName also drops the version of a package that is run by name, as in "npx wrangler@3".
func programName(program string) string {
	name, _, _ := strings.Cut(programs.BaseName(program), "@")
	return name
}

// Match reports whether a command starts with these whole arguments, whatever its quoting, its program's directory
// and the options before its subcommand.
func (c Commands) Match(prefix []string) bool { return c.match(prefix, false) }

// MayMatch is Match, and also true where an argument that is only known at run time could make it so.
// A line that may match a deny or ask rule is not covered.
func (c Commands) MayMatch(prefix []string) bool { return c.Blind || c.match(prefix, true) }

func (c Commands) match(prefix []string, guess bool) bool {
	if len(prefix) == 0 {
		return false
	}
	program := programName(prefix[0])
	return slices.ContainsFunc(c.byProgram[program], func(args []shell.Arg) bool {
		matched, open := startsWith(program, args, prefix[1:])
		return matched || guess && (open == unknownArgument || open == endOfArguments && c.openEnded)
	})
}

// stop says why a comparison ended without an answer.
type stop uint8

const (
	unknownArgument stop = iota + 1
	endOfArguments
)

// startsWith passes over options that the prefix does not name. One that is not known may take a value or not, so
// both readings are followed: reached[i][n] says that n words of the prefix can be matched before args[i].
func startsWith(program string, args []shell.Arg, prefix []string) (matched bool, open stop) {
	var reached [3][]bool
	// This runs for every rule, so the usual short prefix must not allocate.
	var short [3][8]bool
	for i := range reached {
		reached[i] = slices.Grow(short[i][:0], len(prefix)+1)[:len(prefix)+1]
	}
	reached[0][0] = true
	for i := 0; ; i++ {
		here, next, afterValue := reached[i%3], reached[(i+1)%3], reached[(i+2)%3]
		switch alive := slices.Contains(here, true); {
		case here[len(prefix)]:
			return true, 0
		case i == len(args) && alive && open == 0:
			return false, endOfArguments
		case i == len(args), !alive && !slices.Contains(next, true):
			return false, open
		case alive && args[i].Form != shell.Literal:
			open = unknownArgument
		}
		arg := args[i].Value
		for n, word := range prefix {
			if !here[n] {
				continue
			}
			next[n+1] = next[n+1] || arg == word
			if len(arg) > 1 && strings.ContainsAny(arg[:1], "-+") {
				takes, known := programs.TakesValue(program, arg)
				next[n] = next[n] || !takes || n > 0
				afterValue[n] = afterValue[n] || takes || !known && !strings.Contains(arg, "=")
			}
		}
		clear(here)
	}
}
