package shell

import (
	"slices"
	"strings"
)

// options describes a program's getopt-style options. One that is not listed is taken to have no value,
// so the word after it counts as a program and stays in sight.
type options struct {
	short    string // letters that take a value
	attached string // letters that take the rest of their word, if there is any
	long     string // names that take a value, with blanks between
	last     string // letters after which the options end
	plus     bool   // +x is an option too
}

// option is one option as it was given.
type option struct {
	name  string
	value *Word // nil if there is none
	start int   // where the value begins in its word
}

type givenOptions []option

// has reports whether any of the names, which have blanks between them, was given.
func (given givenOptions) has(names string) bool {
	return slices.ContainsFunc(given, func(o option) bool { return listed(names, o.name) })
}

func listed(list, name string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == name {
			return true
		}
	}
	return false
}

func abbreviates(given, name string) bool { return given != "" && strings.HasPrefix(name, given) }

// split separates the leading options from the operands.
func (o options) split(args []Word) (given givenOptions, operands []Word) {
	for len(args) > 0 {
		word := &args[0]
		if word.Value == "--" {
			return given, args[1:]
		}
		if len(word.Value) < 2 || (word.Value[0] != '-' && (!o.plus || word.Value[0] != '+')) {
			break
		}
		args = args[1:]
		var wantsValue bool
		given, wantsValue = o.read(given, word)
		last := &given[len(given)-1]
		if wantsValue && len(args) > 0 {
			last.value, args = &args[0], args[1:]
		}
		if len(last.name) == 1 && strings.Contains(o.last, last.name) {
			break
		}
	}
	return given, args
}

// read appends the options in one word, and reports whether the last takes the next word as its value.
func (o options) read(given givenOptions, word *Word) (_ givenOptions, wantsValue bool) {
	if long, ok := strings.CutPrefix(word.Value, "--"); ok {
		if name, _, found := strings.Cut(long, "="); found {
			return append(given, option{name, word, len("--=") + len(name)}), false
		}
		return append(given, option{name: long}), listed(o.long, long)
	}
	for i := 1; i < len(word.Value); i++ {
		name := word.Value[i : i+1]
		takesValue := strings.Contains(o.short, name)
		if (takesValue || strings.Contains(o.attached, name)) && i+1 < len(word.Value) {
			return append(given, option{name, word, i + 1}), false
		}
		given = append(given, option{name: name})
		wantsValue = takesValue
	}
	return given, wantsValue
}

// anywhere is split for programs that also accept options after their operands.
func (o options) anywhere(args []Word) (given givenOptions, operands []*Word) {
	for len(args) > 0 {
		more, rest := o.split(args)
		given = append(given, more...)
		count := min(1, len(rest))
		if used := len(args) - len(rest); used > 0 && args[used-1].Value == "--" {
			count = len(rest)
		}
		for i := range count {
			operands = append(operands, &rest[i])
		}
		args = rest[count:]
	}
	return given, operands
}
