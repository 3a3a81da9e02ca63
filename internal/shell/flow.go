package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// exposure says how close a value comes to being executed.
type exposure uint8

const (
	mayRun exposure = iota + 1 // it is pasted into a script
	runs                       // it names a program, or is a script
)

// flow follows data that becomes code later: through variables, pipes and files.
type flow struct {
	variables map[string]exposure
	sources   map[string][]Text // the values that each variable was given
	fetchedTo map[string]bool   // variables that hold a download
	files     map[string]bool   // base names that the command writes; true for a download
	echoed    []Word            // the arguments of the command just walked, if it was echo or printf
	relayed   string            // the input of the command just walked, if it was a cat that passes that on
	untraced  bool              // some code comes from a source that cannot be followed
	pending   []string          // exposed variables whose own values are still to be followed
}

// stdin is what the command being walked reads.
type stdin struct {
	piped    bool
	fetched  bool   // the pipe carries a download
	echoed   []Word // the pipe carries these words
	relayed  string // or this text
	document *Word
	file     *Word
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// assign keeps a variable's value.
func (a *analyzer) assign(name string, value Word) {
	a.noteValue(name, value)
	value.Kind, value.Name = Assigned, name
	a.keep(value)
}

func (a *analyzer) noteValue(name string, value Word) {
	if value.fetched {
		put(&a.fetchedTo, name, true)
	}
	if a.wantData {
		put(&a.sources, name, append(a.sources[name], value.Text))
	}
}

// environment takes word as NAME=value, if it has that form.
func (a *analyzer) environment(word *Word) bool {
	name, _, found := strings.Cut(word.Value, "=")
	if !found || !syntax.ValidName(name) {
		return false
	}
	value := *word
	value.Text = word.from(len(name) + 1)
	a.assign(name, value)
	word.Kind = code
	return true
}

// expose records that the expansions in t become code.
func (a *analyzer) expose(t Text, level exposure) {
	if !t.hasUnknown() {
		return
	}
	for i := range len(t.Value) {
		if t.Value[i] != Unknown {
			continue
		}
		start, end := t.Source(i)
		expansion := a.input[start:max(start, end)]
		if name := strings.Trim(expansion, `\${}`); name == "_" || !syntax.ValidName(name) {
			a.untraced = true
		}
		a.noteVariables(expansion, level)
	}
}

// noteVariables exposes every word of text that could be a variable's name.
func (a *analyzer) noteVariables(text string, level exposure) {
	for name := range strings.FieldsFuncSeq(text, isNotNameRune) {
		a.noteVariable(name, level)
	}
}

func isNotNameRune(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
}

func (a *analyzer) noteVariable(name string, level exposure) {
	if a.fetchedTo[name] {
		a.flag(pb.Risk_RISK_DOWNLOAD_TO_SHELL)
	}
	if a.variables[name] < level {
		put(&a.variables, name, level)
		a.pending = append(a.pending, name)
	}
}

func (a *analyzer) noteWritten(path string, fetched bool) {
	if name := baseName(path); name != "" && !strings.HasPrefix(path, "/dev/") {
		put(&a.files, name, fetched || a.files[name])
	}
}

// runFile records that the file named by word is run as code.
func (a *analyzer) runFile(word Word) {
	fetched, written := a.files[baseName(word.Value)]
	if fetched || word.fetched {
		a.flag(pb.Risk_RISK_DOWNLOAD_TO_SHELL)
	}
	a.untraced = a.untraced || written
}

func (a *analyzer) exposureOf(word Word) exposure {
	if name, _, found := strings.Cut(word.Value, "="); found && word.Kind == Argument { // docker run -e NAME=value
		return a.variables[name]
	}
	return a.variables[word.Name]
}

// settledData follows exposed variables back to their values, and returns what is still data.
func (a *analyzer) settledData() []Word {
	for len(a.pending) > 0 {
		name := a.pending[0]
		a.pending = a.pending[1:]
		for _, source := range a.sources[name] {
			a.expose(source, a.variables[name])
			// A second round of evaluation reaches the variables that a value names: A='$B', or declare -n A=B.
			if syntax.ValidName(source.Value) || strings.Contains(source.Value, "$") {
				a.noteVariables(source.Value, a.variables[name])
			}
		}
	}
	for _, args := range a.calls {
		a.data = slices.Grow(a.data, len(args))
		for i := 1; i < len(args); i++ {
			if args[i].Kind != code {
				args[i].After = args[i-1].Value
				a.keep(args[i])
			}
		}
	}
	data := slices.DeleteFunc(a.data, func(word Word) bool { return a.exposureOf(word) == runs })
	for i := range data {
		data[i].MayRun = data[i].MayRun || a.untraced || a.exposureOf(data[i]) == mayRun
	}
	return data
}
