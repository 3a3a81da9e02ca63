package pass

import "slices"

// reader is a program that only reads, as long as it is given only the options listed here.
type reader struct {
	// letters are short options. One before a colon takes a value.
	letters string
	// words are long options. One that ends in "=" has its value attached; one that ends in ":" may have it as the next word.
	// The bare form is listed too only if no version of the program would then take the next word for the value.
	words string
	// noOperands marks a program that an operand would make write.
	noOperands bool
	// searches marks a program whose first operand is a pattern, unless an option gave one.
	searches bool
	// expression marks a program that goes on reading options after "--".
	expression bool
	// spares reports whether a call that may read whole directories stays clear of credentials.
	spares func(*Place, call) bool
}

const (
	digits = "0123456789"

	gitDiffWords = "--stat --stat= --shortstat --numstat --summary --name-only --name-status --patch --no-patch --color --color= --no-color " +
		"--word-diff --word-diff= --unified= --diff-filter= --no-ext-diff --no-renames --check "
	// A format could ask for %G, which runs the signature checker, but only the one that git is configured with.
	gitLogWords = gitDiffWords + "--oneline --graph --decorate --decorate= --all --reverse --merges --no-merges --first-parent --follow " +
		"--abbrev-commit --format= --pretty --pretty= --date= --max-count: --author: --grep: --since: --until:"
	searchWords = "--ignore-case --line-number --count --files-with-matches --files-without-match --fixed-strings --word-regexp " +
		"--invert-match --only-matching --with-filename --no-filename --quiet --regexp: --max-count: --context= --color= "
)

var readers = map[string]reader{
	"pwd":      {letters: "LP"},
	"whoami":   {noOperands: true},
	"id":       {letters: "ugGn"},
	"uname":    {letters: "amnrsv"},
	"date":     {letters: "u", noOperands: true},
	"echo":     {letters: "n"},
	"which":    {letters: "a"},
	"basename": {},
	"dirname":  {},
	"realpath": {},
	"readlink": {letters: "f"},
	"ls":       {letters: "1AaCcdFGghilnopRrSstUu", words: "--all --almost-all --human-readable --color --color= --group-directories-first"},
	"tree":     {letters: "adfhisL:I:P:", words: "--dirsfirst --gitignore"},
	"stat":     {letters: "Lc:", words: "--format:"},
	"file":     {letters: "bi", words: "--mime --mime-type"},
	"du":       {letters: "achksd:", words: "--max-depth:"},
	"df":       {letters: "hik"},
	"cat":      {letters: "AbeEnstTv"},
	"nl":       {letters: "b:"},
	"head":     {letters: digits + "qn:c:", words: "--lines: --bytes:"},
	"tail":     {letters: digits + "qn:c:", words: "--lines: --bytes:"},
	"wc":       {letters: "clmwL", words: "--lines --words --bytes"},
	"cut":      {letters: "sb:c:d:f:"},
	"sort":     {letters: "bfhnruVk:t:"},
	"cmp":      {letters: "ls"},
	"diff":     {letters: "bBiqruwU:", words: "--brief --color --color=", spares: diffSpares},
	"grep": {
		letters: "acEFHhIiLlnoPqrsvwxA:B:C:e:m:", searches: true, spares: grepSpares,
		words: searchWords + "--color --recursive --extended-regexp --include: --exclude: --exclude-dir:",
	},
	"rg": {
		letters: "cFHIilNnoPqSsUvwxA:B:C:e:g:m:T:t:", searches: true, spares: ripgrepSpares,
		words: searchWords + "--files --smart-case --heading --no-heading --multiline --json --hidden --glob: --type:",
	},
	"find": {expression: true, words: "-name: -iname: -path: -ipath: -regex: -type: -maxdepth: -mindepth: -size: -mtime: -mmin: " +
		"-newer: -empty -not -o -or -a -and -prune -print -print0"},

	"git status":    {letters: "bsu", words: "--short --branch --porcelain --porcelain= --untracked-files --untracked-files= --ignored --ignored="},
	"git diff":      {letters: digits + "bMpUw", words: gitDiffWords + "--cached --staged --quiet --exit-code", spares: gitDiffSpares},
	"git log":       {letters: digits + "ipn:G:S:", words: gitLogWords},
	"git show":      {letters: "ps", words: gitLogWords},
	"git blame":     {letters: "eswL:"},
	"git ls-files":  {letters: "cdmos", words: "--cached --modified --others --exclude-standard"},
	"git rev-parse": {words: "--abbrev-ref --short --short= --verify --show-toplevel --git-dir --is-inside-work-tree"},
	"git branch":    {letters: "arv", words: "--all --remotes --list --show-current", noOperands: true},
	"git remote":    {letters: "v", noOperands: true},
}

func diffSpares(p *Place, c call) bool {
	return p.clearOfSecrets(c.operands, reach{hidden: true, links: true})
}

func grepSpares(p *Place, c call) bool {
	return !c.has("-r", "--recursive") || p.clearOfSecrets(orHere(c.operands), reach{hidden: true})
}

// ripgrep skips hidden files, unless it is told not to or a glob or type selects them.
func ripgrepSpares(p *Place, c call) bool {
	return c.has("--files") || p.clearOfSecrets(orHere(c.operands), reach{hidden: c.has("--hidden", "-g", "--glob", "-t", "--type")})
}

// Given two paths, git diff may compare whole directories, tracked or not.
func gitDiffSpares(p *Place, c call) bool {
	paths := slices.DeleteFunc(c.operands, func(operand string) bool { return !p.exists(operand) })
	return len(paths) < 2 || p.clearOfSecrets(paths, reach{hidden: true})
}

func orHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}
