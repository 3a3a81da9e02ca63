package sanitize

import (
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/shell"
)

// inputSecrets finds the secrets in a word that programs read from their standard input.
func (known calls) inputSecrets(word shell.Word) []region {
	isOptionOrFormat := word.Kind == shell.Argument && word.Index == 0 && word.Call != nil && len(word.Call.Args) > 1 &&
		(word.Value[0] == '-' || word.Program == "printf")
	readers := readersOf(word)
	if isOptionOrFormat || slices.ContainsFunc(readers, func(run *shell.Call) bool { return known.of(run).runsInput }) {
		return nil
	}
	var secrets []region
	for _, run := range readers {
		reader := known.of(run)
		places := reader.places[programs.Input]
		switch {
		case reader.noSecrets:
		case slices.ContainsFunc(run.Args[:min(len(run.Args), 32)], asksForSecretInput):
			places = []programs.Place{{Form: programs.Whole}}
		case len(places) == 0 && reader.hasHint:
			places = []programs.Place{{Form: programs.Random}}
		case len(places) == 0 && !word.MayRun && len(word.Value) <= maxPasswordLength && isBarePassword(word.Value):
			places = []programs.Place{{Form: programs.Whole}}
		}
		for _, place := range places {
			for _, line := range inputLines(word) {
				text, form := word.Value[line.start:line.end], place.Form
				if name, value, _ := strings.Cut(text, "="); form == programs.Whole && len(value) > 1 && !has(name, isLower) && all(name, isTokenByte) {
					form = programs.Pair // a line of an env file
				}
				secrets = append(secrets, shifted(secretsOfForm(form, text), line.start)...)
			}
		}
	}
	return secrets
}

// readersOf returns the calls that read a word, also through "cat |".
func readersOf(word shell.Word) []*shell.Call {
	const most = 8
	readers := slices.Clip(word.Readers)
	if len(readers) == 1 && readers[0].Program == "cat" && len(readers[0].Args) == 0 {
		for next := readers[0].Next; next != nil && len(readers) < most; next = next.Next {
			readers = append(readers, next)
		}
	}
	return readers
}

// asksForSecretInput recognises options such as --password-stdin.
func asksForSecretInput(arg string) bool {
	return arg == "--with-token" || (isFlag(arg) && strings.Contains(arg, "stdin") && mentionsSecret(arg))
}

// inputLines splits a word at its line breaks, and at the written ones that echo and printf turn into such.
func inputLines(word shell.Word) []region {
	var lines []region
	s, start := word.Value, 0
	for i := 0; i <= len(s); i++ {
		switch {
		case i == len(s) || s[i] == '\n':
			lines, start = append(lines, region{start, i}), i+1
		case word.Kind == shell.Argument && strings.HasPrefix(s[i:], `\n`):
			lines, start = append(lines, region{start, i}), i+2
			i++
		}
	}
	if word.Heredoc {
		return lines[:len(lines)-1]
	}
	return lines
}
