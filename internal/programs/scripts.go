package programs

import (
	"regexp"
	"strings"
	"sync"
)

// lazily keeps the cost of compiling a pattern away from the start of every program.
func lazily(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}

func anyPattern(string) bool { return true }

// sedOnlyPrints admits the commands that select, replace and print. It leaves out e, r and w, and the flags e and w.
var sedOnlyPrints = lazily(sedGrammar())

func sedGrammar() string {
	// Versions of sed disagree about a delimiter or a backslash between brackets, so neither is admitted there.
	pattern := func(end string) string {
		return `(?:[^` + end + `\\\n\[]|\\.|\[\^?(?:\[:[a-z]+:\]|[^` + end + `\]\[\\\n^])+\])*`
	}
	commands := `[pdq=nNPDhHgGx]`
	for _, end := range []string{`/`, `\|`, `#`, `,`, `@`} {
		commands += `|s` + end + pattern(end) + end + `(?:[^` + end + `\\\n]|\\.)*` + end + `[gIip0-9]*`
	}
	address := `(?:\d+(?:~\d+)?|\$|/` + pattern("/") + `/I?)`
	return `^(?:\s*(?:` + address + `(?:, *(?:` + address + `|\+\d+))? *!?)? *(?:\{|(?:` + commands + `)? *(?:[;}\n]|$)))*$`
}

var awkReachesOut = lazily(`system|getline|extension|ENVIRON|ARG[CV]|SYMTAB|@|\\\n|(?s:print.*[>|])`)

// awkOnlyPrints refuses whatever could start a program, open another file or show the environment.
func awkOnlyPrints(script string) bool { return !awkReachesOut(script) }

var jqReachesOut = lazily(`(^|[^.\w])(env|import|include|modulemeta)\b|\.\.env|\bENV\b`)

// jqOnlyFilters refuses whatever could show the environment or open another file.
func jqOnlyFilters(filter string) bool { return !jqReachesOut(filter) }

var plainFormat = lazily(`^([^%-]|%%|%-?\d*s)([^%]|%%|%-?\d*s)*$`)

// printfOnlyPrints refuses -v and %n, which set variables, and numbers, which zsh evaluates.
func printfOnlyPrints(r Reading) bool { return len(r.Args) > 0 && plainFormat(r.Args[0]) }

// awkOpensOnlyFiles refuses the names through which gawk reaches the network.
func awkOpensOnlyFiles(r Reading) bool {
	return all(r.Given(), func(file string) bool { return !strings.HasPrefix(file, "/inet") })
}

var isNoSedWrite = lazily(`^[a-vx-zA-Z0-9_./-]+$`)

// sedEditsAlike allows for BSD's sed, whose -i takes the next word, so that the first file is its script.
func sedEditsAlike(r Reading) bool {
	files := r.Given()
	return !r.Has("-i") || len(files) < 2 || sedOnlyPrints(files[0]) || isNoSedWrite(files[0])
}
