package commandline

import (
	"path"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/shell"
)

// maxWrappers bounds the commands that may launch each other in one part.
const maxWrappers = 4

// command is a part while it is being judged.
type command struct {
	Part
	judge *judge
	// dirs is where it runs, and next is where the shell is once it has succeeded.
	dirs, next dirs
	// foreign is the obstacle of the last argument that is an address or an outside path, and afterForeign counts those after it.
	foreign      Obstacle
	afterForeign int
}

var hazards = map[programs.Hazard]Obstacle{
	programs.RunsProgram: RunsProgram, programs.OtherRemote: OtherRemote, programs.Installs: Installs,
	programs.Settings: TouchesGuarded, programs.Elsewhere: WritesOutside, programs.Unseen: Unclear,
}

func (c *command) read(step shell.Step) {
	for _, file := range step.Inputs {
		c.reads(file, programs.Descent{})
	}
	for _, file := range step.Outputs {
		c.writes(file)
		c.blockIf(file.Form != shell.Literal, Unclear)
		// With a HEAD, git takes an ordinary directory for a repository, and obeys the settings in it.
		c.blockIf(strings.EqualFold(path.Base(file.Value), "HEAD"), TouchesGuarded)
	}
	c.blockIf(step.Link == shell.Opaque || len(c.dirs) == 0, Unclear)
	settings := c.variables(step.Assigns)
	args, settings, wrapped := c.unwrap(step.Args, settings)
	c.Args = literals(args)
	unresolved := slices.ContainsFunc(args, func(arg shell.Arg) bool { return arg.Form == shell.Unresolved })

	effect, prefix, in := Nothing, 0, c.dirs
	switch {
	case len(args) == 0:
		c.blockIf(len(step.Outputs) > 0, Unclear)
	case len(c.Args) == 0 || unresolved || strings.Contains(args[0].Value, "="):
		c.block(Unclear)
	case args[0].Value == "cd":
		c.blockIf(wrapped || len(args) != 2, Unclear)
		c.next = c.enter(args[len(args)-1])
		if slices.ContainsFunc(c.next, c.isOutside) {
			effect, prefix = Acts, c.nameOutside(c.next, []string{"cd"}, nil)
		}
	case args[0].Value == "export":
		if prefix = len(args); len(c.variables(args[1:])) > 0 {
			effect = Acts
		}
		c.blockIf(wrapped || len(args) == 1, Unclear)
	default:
		args = c.normalize(args)
		c.Args = literals(args)
		c.addRisks(shell.Risks(shell.Join(values(args))))
		effect, prefix = c.run(args)
		c.Args = programs.Generalize(c.Args)
		if effect == Reads && !slices.Equal(c.dirs, in) && slices.ContainsFunc(c.dirs, c.isOutside) {
			c.blockIf(len(step.Outputs) > 0 || len(settings) > 0 || prefix == 0, LeavesProject)
			effect, prefix = Acts, c.nameOutside(c.dirs, []string{"git", "-C"}, c.Args[1:])+prefix-1
			c.dirs = in
		}
	}
	if len(settings) > 0 || len(step.Outputs) > 0 || c.dirs.common() == "" {
		effect = Acts
	}
	c.blockIf(effect == Acts && slices.ContainsFunc(c.dirs, c.isOutside), LeavesProject)
	// A variable that is not known to be harmless stays in sight, so a grant has to spell it out.
	c.Args, c.Dir = slices.Concat(settings, c.Args), c.dirs.common()
	if end := len(settings) + len(args) - c.afterForeign; c.foreign != "" && c.Obstacle == "" && end <= len(c.Args) {
		c.Obstacle, c.MustSpell = c.foreign, end
		return
	}
	c.block(c.foreign)
	if c.Obstacle != "" {
		return
	}
	c.Effect = effect
	if end := len(settings) + prefix; prefix > 0 && end <= len(c.Args) {
		c.Suggested = slices.Clone(c.Args[:end])
	}
}

// nameOutside puts a directory outside the project into the arguments, so that a grant has to spell it out.
// Such a grant only opens it to plain reads. It returns the number of arguments up to the directory.
func (c *command) nameOutside(outside dirs, before, after []string) int {
	c.blockIf(len(outside) > 1 || c.judge.at.Dir == unknownDir, LeavesProject)
	c.Args = slices.Concat(before, outside[:1], after)
	return len(before) + 1
}

func (c *command) blockIf(condition bool, obstacle Obstacle) {
	if condition {
		c.block(obstacle)
	}
}

func (c *command) isOutside(dir string) bool { return !Within(c.judge.at.Root, dir) }

// variables returns the assignments that are not known to be harmless.
func (c *command) variables(assigns []shell.Arg) (settings []string) {
	for _, assign := range assigns {
		c.blockIf(assign.Form != shell.Literal, Unclear)
		if !programs.IsHarmlessVariable(assign.Value) {
			c.blockIf(!programs.IsPlainVariable(assign.Value), LoadsCode)
			settings = append(settings, assign.Value)
		}
	}
	return settings
}

// unwrap removes the wrappers that change nothing, such as timeout and env.
func (c *command) unwrap(args []shell.Arg, settings []string) (_ []shell.Arg, _ []string, wrapped bool) {
	for range maxWrappers {
		argv := literals(args)
		if len(argv) == 0 || strings.Contains(systemName(argv[0]), "/") {
			break
		}
		usage := programs.UsageOf(argv)
		if !usage.Transparent || usage.Inner == 0 || usage.Hazard != 0 {
			break
		}
		args, wrapped = args[usage.Inner:], true
		for systemName(argv[0]) == "env" && len(args) > 1 && strings.Contains(args[0].Value, "=") {
			settings, args = append(settings, c.variables(args[:1])...), args[1:]
		}
	}
	return args, settings, wrapped
}

// systemName drops the directory of one of the system's own programs.
func systemName(program string) string {
	if dir, name := path.Split(program); name != "" && (dir == "/bin/" || dir == "/usr/bin/") {
		return name
	}
	return program
}

// normalize removes the options before git's subcommand that change nothing, and follows its -C.
func (c *command) normalize(args []shell.Arg) []shell.Arg {
	program, rest := shell.Arg{Value: systemName(args[0].Value)}, args[1:]
	for program.Value == "git" && len(rest) > 1 {
		if programs.Listed("--no-pager -P --no-optional-locks", rest[0].Value) {
			rest = rest[1:]
			continue
		}
		if rest[0].Value != "-C" {
			break
		}
		c.dirs, rest = c.enter(rest[1]), rest[2:]
	}
	return append([]shell.Arg{program}, rest...)
}

// run judges a program with its arguments, and returns how many of them to suggest.
func (c *command) run(args []shell.Arg) (effect Effect, prefix int) {
	argv := values(args)
	reading, isReader := programs.Read(argv)
	if !isReader {
		return Acts, c.act(args, 0)
	}
	words := len(argv) - len(reading.Args)
	effect = c.plainRead(reading, args[words:])
	switch {
	case programs.HasSubcommands(argv[0]):
		prefix = programs.UsageOf(argv).Prefix
	case reading.Has(reading.InPlace) && programs.Listed(reading.InPlace, argv[1]):
		prefix = 2
	case reading.Script == nil || reading.Descends != nil: // sed and awk are interpreters
		prefix = words
	}
	return effect, prefix
}

func (c *command) plainRead(r programs.Reading, args []shell.Arg) Effect {
	namesFiles := r.Operands == programs.Files || r.Operands == programs.OneFile
	isFile := map[int]bool{}
	for _, at := range r.Files {
		isFile[at] = namesFiles
	}
	var descent programs.Descent
	if r.Descends != nil {
		descent = r.Descends(r)
	}
	isGit, inPlace := strings.HasPrefix(r.Command, "git "), r.Has(r.InPlace)
	for i, arg := range args {
		// Anywhere but among the files, the names that a pattern stands for would shift the other arguments.
		c.blockIf(arg.Form == shell.Glob && (!isFile[i] || r.Operands == programs.OneFile) && !globsValue(arg), Unclear)
		switch {
		case !isFile[i]:
		case inPlace:
			c.writes(arg)
		default:
			c.reads(arg, descent)
			if _, stored, found := strings.Cut(arg.Value, ":"); found && isGit {
				c.reads(shell.Arg{Value: stored[strings.LastIndexByte(stored, ':')+1:]}, descent)
			}
		}
	}
	switch {
	case inPlace:
		return Acts
	case r.Operands == programs.Silent:
		return Nothing
	case isGit:
		c.ToCheck.Git, c.ToCheck.GitDirs = &r, c.dirs
	}
	if len(r.Files) == 0 && descent.Below {
		c.reads(shell.Arg{Value: "."}, descent)
	}
	c.blockIf(slices.ContainsFunc(c.dirs, func(dir string) bool { return c.judge.at.Classify(dir) == Credential }), TouchesGuarded)
	return Reads
}

// act judges a command that is no plain read, and whatever it launches. It returns how many arguments to suggest.
func (c *command) act(args []shell.Arg, depth int) (prefix int) {
	argv := values(args)
	usage, program := programs.UsageOf(argv), programs.BaseName(argv[0])
	c.block(hazards[usage.Hazard])
	c.blockIf(mayMakeCredential(program, argv), TouchesGuarded)
	// Where a flag says so, a reviewer who saw it may grant it.
	c.blockIf(usage.Overrides && len(c.Risks) == 0, Destructive)
	c.blockIf(program == "git" && len(argv) > 1 && strings.HasPrefix(argv[1], "-"), RunsProgram)
	c.blockIf(len(args) > 1 && args[1].Form != shell.Literal && programs.HasSubcommands(program), Unclear)
	if program == "git" && len(argv) > 2 && argv[1] == "checkout" && !slices.Contains(argv, "-b") {
		for _, arg := range args[2:] {
			c.look(arg, Look{Want: Absent})
		}
	}
	own := args
	if usage.Inner > 0 {
		own = args[:usage.Inner]
	}
	c.arguments(own, usage.Texts, len(args)-len(own))
	if usage.Inner == 0 {
		return usage.Prefix
	}
	inner := args[usage.Inner:]
	if depth == maxWrappers || len(literals(args)) <= usage.Inner || strings.Contains(inner[0].Value, "=") {
		c.block(Unclear)
		return 0
	}
	if prefix = c.act(inner, depth+1); prefix == 0 {
		return 0
	}
	return usage.Inner + prefix
}

func values(args []shell.Arg) []string {
	argv := make([]string, len(args))
	for i, arg := range args {
		argv[i] = arg.Value
	}
	return argv
}

// literals returns the leading arguments that are known.
func literals(args []shell.Arg) []string {
	if end := slices.IndexFunc(args, func(arg shell.Arg) bool { return arg.Form != shell.Literal }); end >= 0 {
		args = args[:end]
	}
	return values(args)
}
