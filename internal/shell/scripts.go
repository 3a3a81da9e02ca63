package shell

import (
	"path"
	"slices"
	"strings"
)

// Script is a file that a command line is written to execute.
type Script struct {
	Path string
	// Direct says that the file is run as a program, so it may be a compiled one.
	Direct bool
}

// Scripts returns the programs that a line names by a path, and the files that it hands to a shell or an interpreter.
// It looks inside wrappers and nested shell text, but not into the files.
func Scripts(text string) (scripts []Script) {
	add := func(script Script) {
		if !slices.ContainsFunc(scripts, func(other Script) bool { return path.Clean(other.Path) == path.Clean(script.Path) }) {
			scripts = append(scripts, script)
		}
	}
	for _, command := range TakeSurvey(text).Commands {
		if len(command) == 0 {
			continue
		}
		program := command[0].Value
		if strings.Contains(program, "/") {
			add(Script{Path: program, Direct: true})
		}
		if file := interpretedFile(strings.ToLower(path.Base(program)), command[1:]); file != "" {
			add(Script{Path: file})
		}
	}
	return scripts
}

func interpretedFile(program string, args []Arg) string {
	l, interprets := languageNamed(program)
	if !interprets && program != "source" && program != "." {
		return ""
	}
	words := make([]Word, len(args))
	for i, arg := range args {
		words[i].Value = arg.Value
	}
	given, operands := l.split(words)
	if (program == "deno" || program == "bun") && len(operands) > 0 && operands[0].Value == "run" {
		_, operands = l.split(operands[1:])
	}
	if len(operands) == 0 || given.has(l.inline) || given.has(l.other) || l.isShell && given.has("s") {
		return ""
	}
	return operands[0].Value
}
