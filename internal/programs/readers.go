package programs

import "strings"

const (
	digits      = "0123456789"
	searchWords = "--ignore-case --line-number --count --files-with-matches --files-without-match --fixed-strings --word-regexp " +
		"--invert-match --only-matching --with-filename --no-filename --quiet --regexp: --max-count: --context= --after-context= " +
		"--before-context= --color= --line-buffered --text "
)

// fileReaders are the shell's own commands and the usual tools for files and text.
var fileReaders = []Reader{
	{Names: "true,false,:,echo,sleep", Operands: Silent},
	{Names: "printf", Operands: Silent, Only: printfOnlyPrints},
	{Names: "set", Operands: Silent, Only: func(r Reading) bool { return onlyStrictness(strings.Join(r.Args, " ")) }},
	{Names: "test,[", Words: "-e -f -d -s -r -w -x -L -z -n", Expression: true},
	{Names: "pwd", Letters: "LP"},
	{Names: "whoami,nproc,hostname,uptime,arch", Operands: None},
	{Names: "id", Letters: "ugGn", Operands: Texts},
	{Names: "uname", Letters: "amnoprsv", Operands: None},
	{Names: "date", Letters: "uR", Operands: Texts, Only: func(r Reading) bool {
		return all(r.Given(), func(format string) bool { return strings.HasPrefix(format, "+") })
	}},
	{Names: "which,type,command -v", Letters: "a", Operands: Texts},
	{Names: "basename,dirname,seq", Operands: Texts},
	{Names: "realpath,readlink", Letters: "ef"},
	{Names: "ls", Letters: "1AaCcdFGghiLlnopRrSstUu", Words: "--all --almost-all --human-readable --color --color= --group-directories-first --time-style= --sort="},
	{Names: "tree", Letters: "aCdFfhisL:I:P:", Words: "--dirsfirst --gitignore --noreport"},
	{Names: "stat", Letters: "Lc:f", Words: "--format:"},
	{Names: "file", Letters: "biL", Words: "--mime --mime-type"},
	{Names: "du", Letters: "achkmsd:", Words: "--max-depth:"},
	{Names: "df", Letters: "hikT"},
	{Names: "cat", Letters: "AbeEnstTv"},
	{Names: "tac,rev"},
	{Names: "nl", Letters: "b:w:"},
	{Names: "head,tail", Letters: digits + "qn:c:", Words: "--lines: --bytes:"},
	{Names: "wc", Letters: "clmwL", Words: "--lines --words --bytes"},
	{Names: "cut", Letters: "sb:c:d:f:"},
	{Names: "sort", Letters: "bfghnrsuVk:t:", Words: "--unique --reverse --numeric-sort"},
	{Names: "uniq", Letters: "cdiu", Operands: OneFile, OptionsFirst: true},
	{Names: "tr", Letters: "cds", Operands: Texts},
	{Names: "paste", Letters: "sd:"},
	{Names: "column", Letters: "ts:"},
	{Names: "fold", Letters: "sw:"},
	{Names: "comm", Letters: "123"},
	{Names: "cmp", Letters: "ls"},
	{Names: "od", Letters: "bcxA:N:t:"},
	{Names: "hexdump", Letters: "Ccn:"},
	{Names: "xxd", Letters: "l:s:c:", Words: "-p", Operands: OneFile, OptionsFirst: true},
	{Names: "strings", Letters: "an:"},
	{Names: "base64", Letters: "dD", Words: "--decode", Operands: OneFile},
	{Names: "md5,md5sum,sha1sum,sha256sum,sha512sum,cksum", Letters: "q"},
	{Names: "shasum", Letters: "a:"},
	{Names: "diff", Letters: "bBciNqruwyU:", Words: "--brief --color --color=", Descends: func(Reading) Descent {
		return Descent{Below: true, Hidden: true, Links: true}
	}},
	{
		Names: "grep,egrep,fgrep", Letters: digits + "abcEFHhIiLlnoPqRrsvwxA:B:C:e:m:", Script: anyPattern, ScriptOptions: "-e --regexp",
		Words: searchWords + "--color --recursive --extended-regexp --perl-regexp --include: --exclude: --exclude-dir:", Descends: grepDescent,
	},
	{Names: "rg --files", Letters: "g:t:", Words: "--hidden --glob: --type:"},
	{
		Names: "rg", Letters: "cFHIilNnoPqSsUvwxA:B:C:e:g:m:T:t:", Script: anyPattern, ScriptOptions: "-e --regexp", Descends: ripgrepDescent,
		Words: searchWords + "--smart-case --heading --no-heading --multiline --json --hidden --glob: --type: --count-matches --sort=",
	},
	{Names: "fd,fdfind", Letters: "aFgHIid:e:E:t:", Words: "--hidden --no-ignore --type: --extension: --exclude: --max-depth:", Script: anyPattern},
	{Names: "find", Expression: true, Words: "-name: -iname: -path: -ipath: -regex: -type: -maxdepth: -mindepth: -size: -mtime: -mmin: " +
		"-newer: -perm: -empty -not -o -or -a -and -prune -print -print0 -ls -quit"},
	{Names: "sed", Letters: "nErsue:", Words: "-i --in-place --quiet", InPlace: "-i --in-place", Script: sedOnlyPrints, ScriptOptions: "-e", OptionsFirst: true, Only: sedEditsAlike},
	{Names: "awk,gawk,mawk", Letters: "F:v:", Script: awkOnlyPrints, OptionsFirst: true, Only: awkOpensOnlyFiles},
	// The second word of --arg counts as an operand, so every operand has to pass as a filter.
	{
		Names: "jq", Letters: "aCcejMnRrSs", Script: jqOnlyFilters, Only: func(r Reading) bool { return all(r.Given(), jqOnlyFilters) },
		Words: "--raw-output --raw-input --compact-output --slurp --sort-keys --null-input --exit-status --tab --indent: --arg: --argjson:",
	},
}

var onlyStrictness = lazily(`^( ?([-+][eux]+|-[eux]*o pipefail))+$`)

func grepDescent(r Reading) Descent {
	d := Descent{Below: r.Has("-r -R --recursive"), Hidden: true, Links: r.Has("-R")}
	// After an --exclude, grep reads the files that no pattern fits.
	if !r.Has("--exclude") {
		d.Names = r.Values("--include")
	}
	return d
}

// ripgrepDescent skips hidden files, unless it is told not to or a glob or type selects them.
func ripgrepDescent(r Reading) Descent {
	d := Descent{Below: true, Hidden: r.Has("--hidden -g --glob -t --type")}
	if !r.Has("-t --type") {
		d.Names = r.Values("-g --glob")
	}
	return d
}
