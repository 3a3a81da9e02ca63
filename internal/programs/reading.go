package programs

import (
	"slices"
	"strings"
	"sync"
)

// Reader is a program or subcommand that only reads, as long as it is given only the options listed here.
type Reader struct {
	// Names are its spellings with commas between them, such as "git log" or "grep,egrep".
	Names string
	// Letters are short options. One before a colon takes a value.
	Letters string
	// Words are long options. One that ends in "=" has its value attached; one that ends in ":" may have it as the next word.
	// The bare form is listed too only if no version of the program would then take the next word for the value.
	Words string
	// Operands says what it does with them.
	Operands Operands
	// Script, if set, marks a program whose first operand is a pattern or a script, and says whether that is harmless.
	Script func(string) bool
	// ScriptOptions give the script in place of the first operand.
	ScriptOptions string
	// Expression marks a program that goes on reading options after "--".
	Expression bool
	// OptionsFirst marks a program of which some version takes an option after an operand for an operand.
	OptionsFirst bool
	// InPlace are options with which it writes the files that it would read, and does nothing else.
	InPlace string
	// Descends says how it reads a directory, if it does.
	Descends func(Reading) Descent
	// Only, if set, is a further condition.
	Only func(Reading) bool
}

// Operands says what a reader's operands are.
type Operands uint8

// The kinds of operands.
const (
	Files   Operands = iota
	OneFile          // a second would be written
	Texts            // they name no files
	Silent           // as Texts, and it reads nothing at all
	None             // one would make it write
)

// Descent says how a program reads whole directories. The zero value does not.
type Descent struct {
	Below  bool     // it reads the files below them
	Hidden bool     // hidden files too
	Links  bool     // through links to other directories too
	Names  []string // only files whose names fit one of these patterns, if there are any
}

// Reading is a call of a Reader, taken apart.
type Reading struct {
	*Reader
	// Command is the program with its subcommands, and Args is what follows.
	Command string
	Args    []string
	// Files are the indexes in Args of the operands, less the script.
	Files []int

	options map[string][]string
}

// Has reports whether one of the listed options was given.
func (r Reading) Has(list string) bool { return len(r.Values(list)) > 0 }

// Values returns what was given to the listed options.
func (r Reading) Values(list string) (values []string) {
	for option := range strings.FieldsSeq(list) {
		values = append(values, r.options[option]...)
	}
	return values
}

// Given returns the operands, less the script.
func (r Reading) Given() []string {
	operands := make([]string, len(r.Files))
	for i, at := range r.Files {
		operands[i] = r.Args[at]
	}
	return operands
}

var readerNamed = sync.OnceValue(func() map[string]*Reader {
	index := map[string]*Reader{}
	for _, family := range [][]Reader{fileReaders, gitReaders, toolReaders} {
		for i := range family {
			for name := range strings.SplitSeq(family[i].Names, ",") {
				index[name] = &family[i]
			}
		}
	}
	return index
})

// Read takes apart a command that is a listed reader with listed options and harmless operands.
func Read(argv []string) (Reading, bool) {
	const mostWords = 3
	for words := min(mostWords, len(argv)); words > 0; words-- {
		command := strings.Join(argv[:words], " ")
		if reader := readerNamed()[command]; reader != nil && strings.Count(command, " ") == words-1 {
			r := Reading{Reader: reader, Command: command, Args: argv[words:], options: map[string][]string{}}
			harmless := r.parse() && r.takeScript() && r.operandsFit() && (r.Only == nil || r.Only(r))
			return r, harmless
		}
	}
	return Reading{}, false
}

func (r *Reading) operandsFit() bool {
	return (r.Operands != None || len(r.Files) == 0) && (r.Operands != OneFile || len(r.Files) <= 1)
}

func (r *Reading) takeScript() bool {
	if r.Script == nil {
		return true
	}
	scripts := r.Values(r.ScriptOptions)
	if len(scripts) == 0 && len(r.Files) > 0 {
		scripts, r.Files = []string{r.Args[r.Files[0]]}, r.Files[1:]
	}
	return all(scripts, r.Script)
}

func all(values []string, fits func(string) bool) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !fits(value) })
}

// parse reports false for an option that the reader does not list.
func (r *Reading) parse() bool {
	words, ended := strings.Fields(r.Words), false
	for i := 0; i < len(r.Args); i++ {
		arg := r.Args[i]
		name, value, attached := strings.Cut(arg, "=")
		var wanting string // the option whose value is the next argument
		switch {
		case ended || isOperand(arg) || r.Operands == Silent && r.Letters == "":
			r.Files = append(r.Files, i)
		case r.OptionsFirst && len(r.Files) > 0:
			return false
		case arg == "--" && !r.Expression:
			ended = true
		case attached && (slices.Contains(words, name+"=") || slices.Contains(words, name+":")):
			r.options[name] = append(r.options[name], value)
		case slices.Contains(words, arg+":"):
			wanting = arg
		case slices.Contains(words, arg) && !strings.ContainsAny(arg, ":="):
			r.options[arg] = append(r.options[arg], "")
		default:
			var known bool
			wanting, known = r.addLetters(arg[1:])
			if !known {
				return false
			}
		}
		if wanting != "" {
			i++
			// A value that looks like an option is refused, in case some version of the program reads it as one.
			if i == len(r.Args) || !isOperand(r.Args[i]) && !strings.Contains(digits, r.Args[i][1:2]) {
				return false
			}
			r.options[wanting] = append(r.options[wanting], r.Args[i])
		}
	}
	return true
}

// addLetters reads a cluster of short options, such as the "rnA3" of -rnA3.
func (r *Reading) addLetters(cluster string) (wanting string, known bool) {
	for i, letter := range cluster {
		option := "-" + string(letter)
		switch {
		case letter == ':' || !strings.ContainsRune(r.Letters, letter):
			return "", false
		case !strings.Contains(r.Letters, string(letter)+":"):
			r.options[option] = append(r.options[option], "")
		case i+1 == len(cluster):
			return option, true
		default:
			r.options[option] = append(r.options[option], cluster[i+1:])
			return "", true
		}
	}
	return "", true
}
