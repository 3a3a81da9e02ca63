package programs

import (
	"path"
	"slices"
	"strings"
	"sync"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// riskRow says which uses of some programs raise a flag. Lists are written as in Program.
type riskRow struct {
	names  string // "mkfs" also stands for mkfs.ext4, and "python" for python3.12
	values string // options that take a value
	dryRun string // options with which it changes nothing, beside the usual spellings
	wraps  bool   // its later arguments are another program's, so a --help among them is not its own
	flags  []flag

	launches string             // subcommands after which another program is named; "." for none
	scripts  func(use) []string // shell text that it has run, here or on another machine
	reads    files              // the files whose contents it shows or copies
	writes   files
}

// flag raises a risk where a call fits all that is set.
type flag struct {
	risk       pb.Risk
	command    string // as in Program
	options    string // one of these is given
	notOptions string // none of these is
	operands   string // some operand after the command fits one of these patterns, in lower case
	notOperand string // none does
	test       func(use) bool
}

func raise(risk pb.Risk, command string) flag { return flag{risk: risk, command: command} }
func flags(list ...flag) []flag               { return list }

func (f flag) with(options string) flag      { f.options = options; return f }
func (f flag) without(options string) flag   { f.notOptions = options; return f }
func (f flag) on(patterns string) flag       { f.operands = patterns; return f }
func (f flag) notOn(patterns string) flag    { f.notOperand = patterns; return f }
func (f flag) when(test func(use) bool) flag { f.test = test; return f }

// Context is what the command line around a call tells about it.
type Context struct {
	Dir     string // where an earlier cd went
	Input   string // its standard input, if the line spells that out
	Streams bool   // its standard input is a file, or another program's output
	Embeds  bool   // a file's contents are substituted into an argument
}

// use is a call with what a flag's test may need.
type use struct {
	Call
	Context
	args []string
}

var riskRows = sync.OnceValue(func() map[string][]*riskRow {
	index := map[string][]*riskRow{}
	for _, family := range [][]riskRow{versionControlRisks, dataRisks, cloudRisks, systemRisks, packageRisks, transferRisks, secretStoreRisks, fileRisks, launchers} {
		for i := range family {
			for name := range strings.FieldsSeq(family[i].names) {
				index[name] = append(index[name], &family[i])
			}
		}
	}
	return index
})

func riskRowsNamed(name string) []*riskRow {
	if rows := riskRows()[name]; rows != nil {
		return rows
	}
	stem, _, _ := strings.Cut(name, ".")
	if rows := riskRows()[stem]; rows != nil && (stem == "mkfs" || stem == "python3" || strings.HasSuffix(name, ".sh")) {
		return rows
	}
	return nil
}

// maxLaunchers keeps time linear where launchers launch each other.
const maxLaunchers = 4

// Risks returns the flags that one call raises, in no order, and any shell text in its arguments that may raise more.
// The name is a base name in lower case.
func Risks(name string, args []string, context Context) (risks []pb.Risk, scripts []string) {
	for range maxLaunchers {
		var launched []string
		for _, row := range riskRowsNamed(name) {
			call, _ := (&Program{Values: row.values}).read(args, 0)
			whole := use{call, context, args}
			if command := row.launched(whole); command != nil {
				launched = command
			}
			if row.scripts != nil {
				scripts = append(scripts, row.scripts(whole)...)
			}
			if !row.changesNothing(whole) {
				risks = row.appendRisks(risks, whole)
			}
		}
		if launched == nil {
			return risks, scripts
		}
		name, _, _ = strings.Cut(strings.ToLower(path.Base(launched[0])), "@") // without its version
		args = launched[1:]
	}
	return append(risks, pb.Risk_RISK_UNPARSED), scripts
}

func (r *riskRow) appendRisks(risks []pb.Risk, whole use) []pb.Risk {
	for _, f := range r.flags {
		u, ok := whole, true
		if first, _, _ := strings.Cut(f.command, " "); first != "" {
			// Most flags are about other subcommands, and this finds that out sooner than reading the options.
			if !slices.ContainsFunc(whole.args, func(arg string) bool { return isAlternative(first, arg) }) {
				continue
			}
			u.Call, ok = (&Program{Command: f.command, Values: r.values}).read(whole.args, 0)
		}
		if ok && f.fits(u) {
			risks = append(risks, f.risk)
		}
	}
	for _, file := range r.reads.of(whole) {
		risks = append(risks, ReadRisks(whole.Dir, file)...)
	}
	for _, file := range r.writes.of(whole) {
		risks = append(risks, WriteRisks(whole.Dir, file)...)
	}
	return risks
}

func (f flag) fits(u use) bool {
	return (f.options == "" || u.hasOrAbbreviates(f.options)) && (f.notOptions == "" || !u.Has(f.notOptions)) &&
		(f.operands == "" || u.hasOperand(f.operands)) && (f.notOperand == "" || !u.hasOperand(f.notOperand)) && (f.test == nil || f.test(u))
}

// changesNothing reports a dry run, or a call for help.
func (r *riskRow) changesNothing(u use) bool {
	if len(u.args) == 1 && Listed("--help --version -V", u.args[0]) {
		return true
	}
	if r.wraps || u.Has("--no-dry-run") {
		return false
	}
	const dryRun = "--dry-run --dryrun"
	for i, arg := range u.args {
		name, value, assigns := strings.Cut(arg, "=")
		if !assigns && i+1 < len(u.args) {
			value = u.args[i+1]
		}
		if Listed(dryRun, name) && (Listed("false none", value) || assigns && !Listed("true client server", value)) {
			return false
		}
	}
	return u.Has(dryRun+" --help") || (r.dryRun != "" && u.Has(r.dryRun))
}

// launched returns the command that a launcher such as npx is given, if any.
func (r *riskRow) launched(u use) []string {
	if r.launches == "" || len(u.Operands) == 0 {
		return nil
	}
	from := u.Operands[0]
	switch {
	case Listed(r.launches, u.args[from]) && len(u.Operands) > 1:
		from = u.Operands[1]
		if dashes := slices.Index(u.args, "--"); r.wraps && dashes >= 0 && dashes+1 < len(u.args) {
			from = dashes + 1
		}
	case !Listed(r.launches, "."):
		return nil
	}
	return u.args[from:]
}

// hasOrAbbreviates is Has, and also takes --rec for --recursive, as git and getopt do, and a bundle of any length.
func (u use) hasOrAbbreviates(list string) bool {
	return u.Has(list) || slices.ContainsFunc(u.Options, func(o Option) bool {
		for entry := range strings.FieldsSeq(list) {
			isLong := strings.HasPrefix(o.Name, "--")
			if isLong && (strings.HasPrefix(entry, o.Name) || fits(entry, o.Name)) || !isLong && len(entry) == 2 && strings.Contains(o.Name, entry[1:]) {
				return true
			}
		}
		return false
	})
}

func (u use) operands() []string {
	list := make([]string, len(u.Operands))
	for i, at := range u.Operands {
		list[i] = u.args[at]
	}
	return list
}

func (u use) hasOperand(patterns string) bool { return anyFits(patterns, u.operands()) }

// values returns what the listed options were given.
func (u use) values(list string) []string {
	var values []string
	for _, option := range u.Options {
		if option.Arg >= 0 && Listed(list, option.Name) {
			values = append(values, u.args[option.Arg][option.Start:])
		}
	}
	return values
}

// anyFits reports whether a word, in lower case, fits one of the patterns. Here a wildcard also stands for slashes.
func anyFits(patterns string, words []string) bool {
	patterns = strings.ReplaceAll(patterns, "/", "\x00")
	return slices.ContainsFunc(words, func(word string) bool {
		word = strings.ReplaceAll(strings.ToLower(word), "/", "\x00")
		for pattern := range strings.FieldsSeq(patterns) {
			if fits(pattern, word) {
				return true
			}
		}
		return false
	})
}

// given tests that one of the options has a value that fits one of the patterns.
func given(options, patterns string) func(use) bool {
	return func(u use) bool { return anyFits(patterns, u.values(options)) }
}

// firstOperand tests the first operand after the command, in any case.
func firstOperand(patterns string) func(use) bool {
	return func(u use) bool { return len(u.Operands) > 0 && anyFits(patterns, u.operands()[:1]) }
}

func atLeast(operands int) func(use) bool {
	return func(u use) bool { return len(u.Operands) >= operands }
}
