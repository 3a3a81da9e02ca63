// Package programs is what approvald knows about command-line programs, as one table. It is pure data and look-up:
// it reads no shell syntax and runs nothing.
package programs

import (
	"slices"
	"strings"
	"sync"
)

// Program describes a program, or one of its subcommands. A list is a string with blanks between its entries.
// Several rows may describe one call, such as a row for "docker" and another for "docker login".
type Program struct {
	Names   string // the programs that this row describes, in lower case
	Command string // the subcommand's words, each with "|" between alternatives; empty for every call
	Values  string // options that take a value; needed only where operands are counted

	Launches  bool // its first operand is another program, as with npx
	RunsInput bool // it executes its standard input, in a language of its own

	Secrets   []Secret // where it takes secrets
	Public    string   // options whose name suggests a secret, though their value only names one
	NoSecrets bool     // its arguments say what it acts on, so a made-up --token must not hide them
}

var byName = sync.OnceValue(func() map[string][]*Program {
	index := map[string][]*Program{}
	for _, family := range [][]Program{clouds, containers, databases, network, packages, secretStores, system} {
		for i := range family {
			for name := range strings.FieldsSeq(family[i].Names) {
				index[name] = append(index[name], &family[i])
			}
		}
	}
	return index
})

// Named returns the rows about a program. The caller must not change them.
func Named(name string) []*Program { return byName()[name] }

// Listed reports whether a list has the entry.
func Listed(list, entry string) bool {
	for candidate := range strings.FieldsSeq(list) {
		if candidate == entry {
			return true
		}
	}
	return false
}

// Call is a program's arguments as one row reads them.
type Call struct {
	*Program
	Options  []Option
	Operands []int // indexes of the arguments after the subcommand that are neither options nor their values
}

// Option is an option as it was given.
type Option struct {
	Name  string // with its dashes
	Arg   int    // the index of the argument that holds its value, or -1
	Start int    // where the value begins in that argument
}

// Has reports whether one of the listed options was given, alone or in a bundle such as -rf.
func (c Call) Has(list string) bool {
	return slices.ContainsFunc(c.Options, func(o Option) bool {
		isBundle := len(o.Name) <= 1+longestBundle && o.Name[1] != '-'
		return Listed(list, o.Name) || (isBundle && strings.ContainsFunc(o.Name[1:], func(r rune) bool { return Listed(list, "-"+string(r)) }))
	})
}

// longestBundle is the most short options that are taken to share a dash. More letters are a word, as in -password.
const longestBundle = 4

// Match returns a Call for each row that describes the program with these arguments.
func Match(name string, args []string) []Call {
	var calls []Call
	rows, from := Named(name), 0
	if len(rows) > 0 && rows[0].Launches {
		from = slices.IndexFunc(args, isOperand) + 1
		if from == 0 {
			return nil
		}
		launched, _, _ := strings.Cut(args[from-1], "@") // without its version
		rows = Named(launched)
	}
	for _, row := range rows {
		if call, ok := row.read(args, from); ok {
			calls = append(calls, call)
		}
	}
	return calls
}

func isOperand(arg string) bool { return len(arg) < 2 || arg[0] != '-' }

func (p *Program) read(args []string, from int) (Call, bool) {
	call, command := Call{Program: p}, strings.Fields(p.Command)
	optionsEnded := false
	for i := from; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--" && !optionsEnded:
			optionsEnded = true
		case !optionsEnded && !isOperand(arg):
			option := p.option(args, i)
			call.Options, i = append(call.Options, option), max(i, option.Arg)
		case len(command) == 0:
			call.Operands = append(call.Operands, i)
		case isAlternative(command[0], arg):
			command = command[1:]
		case i == from || isOperand(args[i-1]): // otherwise it may be the value of an option that is not listed
			return Call{}, false
		}
	}
	return call, len(command) == 0
}

// isAlternative reports whether word is among those that | separates.
func isAlternative(alternatives, word string) bool {
	for candidate := range strings.SplitSeq(alternatives, "|") {
		if candidate == word {
			return true
		}
	}
	return false
}

// option reads args[i]. Of bundled short options, as in -sSu, it returns the one that takes a value.
func (p *Program) option(args []string, i int) Option {
	arg, next := args[i], i+1
	if next == len(args) {
		next = -1
	}
	name, _, assigns := strings.Cut(arg, "=")
	switch takes := p.takesValue(name); {
	case name == "-":
		return Option{Name: arg, Arg: -1}
	case assigns && (takes || arg[1] == '-'):
		return Option{name, i, len(name) + 1}
	case takes && !p.onlyAttached(name):
		return Option{name, next, 0}
	}
	for at := 1; at < len(arg) && at <= longestBundle && arg[at]|0x20 >= 'a' && arg[at]|0x20 <= 'z'; at++ {
		switch short := "-" + arg[at:at+1]; {
		case !p.takesValue(short):
		case at+1 < len(arg) && at == 1:
			return Option{short, i, at + 1}
		case at+1 == len(arg) && !p.onlyAttached(short):
			return Option{short, next, 0}
		}
	}
	return Option{Name: name, Arg: -1}
}

func (p *Program) takesValue(option string) bool {
	return Listed(p.Values, option) || slices.ContainsFunc(p.Secrets, func(s Secret) bool { return Listed(s.Options, option) })
}

func (p *Program) onlyAttached(option string) bool {
	return slices.ContainsFunc(p.Secrets, func(s Secret) bool { return s.Attached && Listed(s.Options, option) })
}
