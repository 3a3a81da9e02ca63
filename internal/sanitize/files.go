package sanitize

import (
	"path"
	"slices"
	"strings"
)

// format is the kind of file that a text is from.
type format uint8

const (
	unknownFormat format = iota
	settings             // env, YAML, JSON, XML, ini and the like: a value needs no quotes
	source               // a program: only what is in quotes is a literal
	script               // shell, or a file of shell commands
	netrc
	pgpass
)

func (f format) isCode() bool { return f == source || f == script }

// of returns the reading for the content of a file.
func (how reading) of(file string) reading {
	how.file = strings.ToLower(file[max(0, len(file)-maxNameLength):])
	name := path.Base(how.file)
	for _, suffix := range [...]string{".example", ".sample", ".dist", ".template", ".j2", ".bak"} {
		name = strings.TrimSuffix(name, suffix)
	}
	switch extension := strings.TrimPrefix(path.Ext(name), "."); {
	case strings.HasSuffix(name, "netrc"):
		how.format = netrc
	case strings.Contains(name, "pgpass"):
		how.format = pgpass
	case slices.Contains(sourceExtensions, extension), name == "jenkinsfile", name == "gemfile", name == "vagrantfile":
		how.format = source
	case slices.Contains(scriptExtensions, extension), hasAnyPrefix(name, "dockerfile", "containerfile", "makefile"):
		how.format = script
	case slices.Contains(settingsExtensions, extension), strings.HasPrefix(name, ".env"), name == "credentials", name == "config":
		how.format = settings
	default:
		how.format = unknownFormat
	}
	return how
}

var (
	sourceExtensions = strings.Fields("py js jsx mjs cjs ts tsx vue svelte go rs java kt kts scala groovy gradle cs fs vb c h cc cpp hpp m swift dart " +
		"rb php pl lua r ex exs erl clj hs zig tf hcl bicep nix sql proto")
	scriptExtensions   = strings.Fields("sh bash zsh ps1 bat cmd bashrc zshrc profile envrc")
	settingsExtensions = strings.Fields("env vars yaml yml json jsonc xml config plist toml ini cfg conf cnf properties tfvars npmrc yarnrc pypirc s3cfg service")
)

// scanFiles is scan for a text that may hold diffs. It reads each file in them by its format, without the marks.
func scanFiles(s string, how reading) []region {
	if !strings.Contains(s, "+++ ") && !strings.Contains(s, "*** ") {
		return scan(s, how)
	}
	var secrets []region
	text, start, at, inDiff := []byte(s), 0, 0, false
	flush := func() {
		for _, secret := range scan(string(text[start:at]), how) {
			secrets = append(secrets, region{start + secret.start, start + secret.end})
		}
		start = at
	}
	previous := ""
	for line := range strings.Lines(s) {
		if file, ok := diffHeader(previous, line); ok {
			flush()
			how, inDiff = how.of(file), true
		} else if inDiff && oneOf(line[0], "+-") && !strings.HasPrefix(line, pemBegin) {
			text[at] = ' '
		}
		previous, at = line, at+len(line)
	}
	flush()
	return secrets
}

// diffHeader returns the file that the next lines are from, if this line of a unified diff or a patch names one.
func diffHeader(previous, line string) (file string, ok bool) {
	file, ok = strings.CutPrefix(line, "+++ ")
	switch {
	case ok && strings.HasPrefix(previous, "--- "):
		if strings.HasPrefix(file, "/dev/null") {
			file = previous[len("--- "):]
		}
	case hasAnyPrefix(line, "*** Add File: ", "*** Update File: "):
		_, file, _ = strings.Cut(line, ": ")
	default:
		return "", false
	}
	file, _, _ = strings.Cut(file, "\t")
	file, _, _ = strings.Cut(file, " (")
	return strings.TrimSpace(file), true
}
