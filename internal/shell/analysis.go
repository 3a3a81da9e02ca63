package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Class says what a byte of shell text is, for highlighting. Zero is plain text.
type Class uint8

// The classes of shell text.
const (
	ClassProgram Class = iota + 1
	ClassString
	ClassOperator
	ClassExpansion
	ClassComment
	ClassKeyword
)

// Kind says where a piece of data stands.
type Kind uint8

// The kinds of data.
const (
	// Argument is an argument of Program.
	Argument Kind = iota
	// Assigned is the value of the variable Name.
	Assigned
	// Document is free text: a here-document, a comment, a file name, or code in another language.
	Document
	// Unparsed is text that the parser refused, as it was written. Any part of it may be code.
	Unparsed

	code // a program's name or a script, which is never reported as data
)

// Word is a piece of a command that is neither syntax, a program's name nor a script.
type Word struct {
	Text
	Name    string // the variable that is given this value, if any
	Program string // the base name of the program that receives an Argument
	After   string // the argument before an Argument

	Call    *Call   // the call that receives an Argument
	Index   int     // its position in Call.Args
	Readers []*Call // the calls that get this word on their standard input
	File    string  // the file that it is written to, if any

	// The small fields stay together, which saves padding.
	Kind       Kind
	MayRun     bool // the command builds code at run time, and this word may end up in it
	Heredoc    bool // a here-document, whose last line is its delimiter
	fetched    bool // holds the output of a download
	embedsFile bool // holds the contents of a file
	pattern    bool // has unquoted braces or wildcards
}

// Call is one run of a program.
type Call struct {
	Program string   // its base name, in lower case
	Args    []string // up to the command that it runs in turn, if it is a wrapper
	Next    *Call    // the call after it in a pipeline
}

// Analysis is what the parser found in a command, the scripts nested in it included.
type Analysis struct {
	Classes []Class   // one for each byte of the input
	Data    []Word    // in no particular order
	Risks   []pb.Risk // the same as Risks gives
}

// Analyze separates the code in shell text from its data.
func Analyze(text string) Analysis {
	a := analyzer{input: text, classes: make([]Class, len(text)), wantData: true, wantRisks: true}
	a.script(Text{Value: text})
	slices.Sort(a.risks)
	return Analysis{Classes: a.classes, Data: a.settledData(), Risks: a.risks}
}

// AnalyzeArgv returns the data in an argument vector. Its input is the arguments joined with nothing in between.
func AnalyzeArgv(argv []string) []Word {
	a := analyzer{input: strings.Join(argv, ""), wantData: true}
	args := make([]Word, len(argv))
	base := 0
	for i, arg := range argv {
		args[i].Text = Text{Value: arg, base: base}
		base += len(arg)
	}
	a.call(args)
	return a.settledData()
}

// Limits that keep time and stack linear. What lies deeper is reported as unparsed.
const (
	maxScriptDepth = 8  // scripts inside arguments of scripts
	maxNesting     = 64 // statements, words and wrappers inside each other
)

// analyzer walks a command once, and gathers what Analyze and Risks need.
type analyzer struct {
	input    string
	classes  []Class // nil when nobody asked
	wantData bool
	data     []Word
	calls    [][]Word // kept whole until the end, since a later command may run an earlier one's arguments
	lastCall *Call
	onRun    func(args []Word) // if set, is told of each program that runs, with its arguments

	wantRisks bool // looking programs up for their flags is most of the work, and only Risks needs it
	risks     []pb.Risk
	dir       string // where the last cd went
	inputRead int    // bytes of standard input that were looked at for flags

	src         Text // the script being walked
	scriptDepth int
	nesting     int
	givenUp     struct{ start, end int }
	stdin       stdin
	downloads   int // counts them, so that a caller can tell whether a subtree had one
	fileReads   int // likewise
	flow
}

func (a *analyzer) keep(word Word) {
	if a.wantData && word.Value != "" {
		a.data = append(a.data, word)
	}
}

// paint gives a class to the input behind t. Expansions keep the class that their own shell gave them.
func (a *analyzer) paint(t Text, class Class) {
	if a.classes == nil {
		return
	}
	for i := range len(t.Value) {
		if t.Value[i] == Unknown {
			continue
		}
		for at, end := t.Source(i); at < end; at++ {
			a.classes[at] = class
		}
	}
}

// giveUp reports t as text that could not be understood.
func (a *analyzer) giveUp(t Text) {
	a.flag(pb.Risk_RISK_UNPARSED)
	if t.Value == "" {
		return
	}
	// Statements overlap where their here-documents follow the same line. Each byte is reported once.
	if start, _ := t.Source(0); start >= a.givenUp.end || start < a.givenUp.start {
		a.givenUp.start = start
		_, a.givenUp.end = t.Source(len(t.Value) - 1)
		a.keep(Word{Text: t, Kind: Unparsed})
	}
}

// EndsInProgram guesses whether the last word of a fragment of one command names a program. It is for text that the
// parser refused, so it only splits at blanks, and the fragment must hold no quotes.
func EndsInProgram(fragment string) bool {
	var argv []string
	var size int
	var isArgument, redirected bool
	for field := range strings.FieldsSeq(fragment) {
		isArgument = !redirected && !strings.ContainsAny(field, "<>") && (len(argv) > 0 || !precedesProgram(field))
		if isArgument {
			argv, size = append(argv, field), size+len(field)
		}
		redirected = strings.HasSuffix(field, "<") || strings.HasSuffix(field, ">")
	}
	return isArgument && !slices.ContainsFunc(AnalyzeArgv(argv), func(word Word) bool {
		_, end := word.Source(len(word.Value) - 1)
		return end == size
	})
}

func precedesProgram(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	return word == "elif" || syntax.IsKeyword(word) || (assigns && syntax.ValidName(name))
}
