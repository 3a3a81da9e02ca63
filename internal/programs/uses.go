package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"
)

// Hazard is a reason why a grant for the beginning of a command does not stretch to the whole of it.
type Hazard uint8

// The hazards.
const (
	RunsProgram Hazard = iota + 1
	Overrides          // it deletes, forces or skips a check
	OtherRemote
	Installs  // it fetches code that the project does not name
	Settings  // it changes or shows a tool's settings or credentials
	Elsewhere // it acts on the machine, outside any project
	Unseen    // what it acts on is not in its arguments
)

// Use says how a program or subcommand may be granted by a prefix. Every row that fits a call adds its hazards,
// and the last one that has a Grant or Launches says what to suggest.
type Use struct {
	Names, Command, Values string // as in Program

	Grant Grant
	// Launches, if not 0, is the position among its operands, from 1, of a command that it runs.
	Launches int
	// Flags are the options without a value that may come before that command.
	Flags string
	// Transparent marks a launcher that changes nothing about the command.
	Transparent bool
	// Texts are options whose value is no path.
	Texts string
	// WholeWords marks a program whose options are never bundled or shortened, and take one dash or two.
	WholeWords bool

	// Runs, Overrides, Remote and Global are the options with these hazards. Global ones act outside the project.
	Runs, Overrides, Remote, Global string
	// Usual are the values with which an option has no hazard after all, each as OPTION=VALUE.
	Usual string
	// Always is the hazard of every call, and WithOperands that of one that has any apart from local paths.
	Always, WithOperands Hazard
	// Check finds hazards in the operands.
	Check func(operands []string, call Call) Hazard
}

// Grant says how much of a call is suggested for a grant.
type Grant uint8

// The grants. A program without one is suggested with the words that look like its subcommands.
const (
	Command Grant = iota + 1 // the program and the row's subcommand: go test
	Operand                  // and its first operand: npm run lint
	Never
)

var usesByName = sync.OnceValue(func() map[string][]*Use {
	index := map[string][]*Use{}
	for _, family := range [][]Use{systemUses, gitUses, buildUses} {
		for i := range family {
			for name := range strings.FieldsSeq(family[i].Names) {
				index[name] = append(index[name], &family[i])
			}
		}
	}
	return index
})

// BaseName returns the name by which the tables know a program: python for .venv/bin/python3.12.
func BaseName(program string) string {
	name := strings.TrimSuffix(strings.ToLower(path.Base(program)), ".exe")
	if short := strings.TrimRight(name, digits+"."); usesByName()[short] != nil {
		return short
	}
	return name
}

// Usage is what the rows say about one call.
type Usage struct {
	Hazard Hazard
	// Overrides is kept apart from Hazard, because a risk flag may say the same.
	Overrides bool
	// Prefix is how many leading arguments to suggest, or 0 for none. It is not set for a launcher.
	Prefix int
	// Inner is the index of the command that it launches, or 0.
	Inner       int
	Transparent bool
	// Texts marks the arguments that are no paths.
	Texts map[int]bool
}

// UsageOf reads a command by the rows about its program.
func UsageOf(argv []string) Usage {
	argv = withoutToolchain(argv)
	usage := Usage{Prefix: guessPrefix(argv), Texts: map[int]bool{}}
	rows := usesByName()[BaseName(argv[0])]
	var values string
	var fitting []*Use
	for _, row := range rows {
		call, fits := (&Program{Command: row.Command, Values: values + row.Values + " " + row.Texts}).read(argv, 1)
		if !fits {
			continue
		}
		fitting, values = append(fitting, row), call.Values+" "
		usage.read(row, call, argv)
	}
	// "python -m pytest" is pytest.
	if len(argv) > 2 && argv[1] == "-m" && BaseName(argv[0]) == "python" {
		usage.Prefix, usage.Inner = 0, 2
	}
	if len(argv) > 1 && Listed("python php ruby", BaseName(argv[0])) && isTaskScript(argv[1]) {
		usage.Prefix, usage.Inner = 0, 1
	}
	usage.addIf(linkerRuns(argv), RunsProgram)
	own := argv
	if usage.Inner > 0 {
		own = argv[:usage.Inner]
	}
	wholeWords := slices.ContainsFunc(fitting, func(row *Use) bool { return row.WholeWords })
	for i := 1; i < len(own); i++ {
		if isOperand(own[i]) || usage.Texts[i] && own[i][1] == ' ' {
			continue
		}
		name, _, _ := strings.Cut(own[i], "=")
		usage.addIf(namesProgram(name) && !strings.HasPrefix(name, "--no-"), RunsProgram)
		usage.addIf(namesRemote(name), OtherRemote)
		for _, row := range fitting {
			if Listed(row.Usual, own[i]) || i+1 < len(own) && Listed(row.Usual, own[i]+"="+own[i+1]) {
				continue
			}
			usage.addIf(spells(name, row.Runs, values, wholeWords), RunsProgram)
			usage.addIf(spells(name, row.Remote, values, wholeWords), OtherRemote)
			usage.addIf(spells(name, row.Global, values, wholeWords), Elsewhere)
			usage.Overrides = usage.Overrides || spells(name, row.Overrides, values, wholeWords)
		}
	}
	return usage
}

// withoutToolchain spells the "+nightly" of a Rust tool as the option that it is, so that it passes for no subcommand.
func withoutToolchain(argv []string) []string {
	if len(argv) < 2 || BaseName(argv[0]) != "cargo" || !strings.HasPrefix(argv[1], "+") {
		return argv
	}
	return slices.Concat(argv[:1], []string{"--toolchain=" + argv[1][1:]}, argv[2:])
}

func (u *Usage) addIf(condition bool, hazard Hazard) {
	switch {
	case !condition:
	case hazard == Overrides:
		u.Overrides = true
	default:
		u.Hazard = cmp.Or(u.Hazard, hazard)
	}
}

func (u *Usage) read(row *Use, call Call, argv []string) {
	operands := make([]string, len(call.Operands))
	for i, at := range call.Operands {
		operands[i] = argv[at]
	}
	for _, option := range call.Options {
		if option.Arg > 0 && Listed(row.Texts, option.Name) {
			u.Texts[option.Arg] = true
		}
	}
	u.addIf(true, row.Always)
	u.addIf(!all(operands, isLocalPath), row.WithOperands)
	if row.Check != nil {
		u.addIf(true, row.Check(operands, call))
	}
	switch {
	case row.Launches > 0:
		u.Prefix, u.Transparent = 0, row.Transparent
		if len(operands) >= row.Launches {
			u.Inner = call.Operands[row.Launches-1]
			u.addIf(!onlyListed(argv[1:u.Inner], row.Flags+" "+call.Values), Unseen)
		}
	case row.Grant == Command:
		u.Prefix = commandEnd(row.Command, argv)
	case row.Grant == Operand && len(operands) > 0 && operands[0] != "-":
		u.Prefix = call.Operands[0] + 1
		// After an option that is not known, the operand may be its value, and the grant would be for every subcommand.
		for _, next := range call.Operands[1:] {
			before, isNumber := argv[u.Prefix-2], strings.Trim(argv[u.Prefix-1], digits) == ""
			if !HasSubcommands(BaseName(argv[0])) && !isNumber || isOperand(before) || strings.Contains(before, "=") || Listed(row.Flags, before) {
				break
			}
			u.Prefix = next + 1
		}
	case row.Grant != 0:
		u.Prefix = 0
	}
}

// commandEnd returns the number of arguments up to the last word of a subcommand.
func commandEnd(command string, argv []string) int {
	end := 1
	for word := range strings.FieldsSeq(command) {
		end += 1 + slices.IndexFunc(argv[end:], func(arg string) bool { return slices.Contains(strings.Split(word, "|"), arg) })
	}
	return end
}

// onlyListed reports whether every option is known, without which the launched command could be mistaken.
func onlyListed(args []string, list string) bool {
	return all(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return isOperand(arg) || arg == "--" || Listed(list, name)
	})
}

// spells reports whether an option could be one of the list: whole, shortened, or in a bundle of any length.
func spells(option, list, values string, wholeWords bool) bool {
	for listed := range strings.FieldsSeq(list) {
		switch long := strings.HasPrefix(option, "--"); {
		case option == listed:
			return true
		case wholeWords:
			if strings.TrimLeft(option, "-") == strings.TrimLeft(listed, "-") {
				return true
			}
		case long && len(option) > 2 && strings.HasPrefix(listed, option):
			return true
		case !long && len(listed) == 2:
			before, _, found := strings.Cut(option[1:], listed[1:])
			// After a letter that takes a value, the rest is that value.
			if found && !strings.ContainsFunc(before[:min(1, len(before))], func(r rune) bool { return Listed(values, "-"+string(r)) }) {
				return true
			}
		}
	}
	return false
}

var (
	// namesProgram and namesRemote know the options of programs that have no row, by the words that are usual for them.
	namesProgram = lazily(`^--?([\w.-]+[-_.])?(exec|execute|executable|eval|command|cmd|shell|pager|editor|program|interpreter|wrapper|runner|` +
		`hook|helper|plugin|plugins|preload|require|import|loader|entrypoint|rsh|node-options)$`)
	namesRemote = lazily(`^--([\w.-]+[-.])?(registry|index-url|proxy|endpoint|endpoint-url|server|hostname|kubeconfig)$`)
	isWord      = lazily(`^[a-z][a-z0-9:_-]*$`)
	// isTaskScript matches a framework's own task runner, which has subcommands like any other.
	isTaskScript = lazily(`^(\./)?([\w-]+/)*(manage\.py|setup\.py|artisan|rails)$`)
	isLocalPath  = lazily(`^\.(/[^@:]*|\[[\w,-]+\])?$`)
)

// guessPrefix takes the words that look like subcommands. Where options come first, any of the rest could be one.
func guessPrefix(argv []string) int {
	const mostWords, mostArguments = 4, 8
	end := 1
	for end < min(len(argv), mostWords) && isWord(argv[end]) {
		end++
	}
	switch {
	case end > 1:
		return end
	case len(argv) <= mostArguments:
		return len(argv)
	}
	return 0
}

// TakesValue reports whether an option that comes before a program's subcommand takes the next word, and whether that is known.
func TakesValue(program, option string) (takes, known bool) {
	for _, row := range usesByName()[program] {
		if row.Command == "" && Listed(row.Values+" "+row.Flags, option) {
			return Listed(row.Values, option), true
		}
	}
	return false, false
}

// HasSubcommands reports whether the rows tell a program's subcommands apart.
func HasSubcommands(program string) bool {
	return slices.ContainsFunc(usesByName()[program], func(row *Use) bool { return row.Command != "" })
}
