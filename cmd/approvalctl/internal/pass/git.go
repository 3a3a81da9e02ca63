package pass

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// gitPatience bounds each look at a repository. One that takes longer asks.
const gitPatience = 5 * time.Second

var (
	// gitRuns matches a setting, as "scope\x00key\nvalue", with which a read starts a program. The user's own pager,
	// filters and drivers are trusted; a repository's, which the agent can write, are not.
	gitRuns = regexp.MustCompile(`^\w+\x00(core\.fsmonitor|diff\.external)\n` +
		`|^(local|worktree)\x00(core\.(pager|sshcommand|gitproxy|askpass|alternaterefscommand)|pager\..*|diff\..*\.(command|textconv)` +
		`|filter\..*|gpg\.(.*\.)?program|hook\..*|remote\..*\.promisor|extensions\.partialclone)\n`)
	gitSwitch      = regexp.MustCompile(`^\w+\x00(core\.fsmonitor|pager\..*)\n(?i:true|false|yes|no|on|off|1|0|)$`)
	urlWithSecret  = regexp.MustCompile(`https?://[^/\s]+@`)
	gitSummaryOnly = []string{"--stat", "--shortstat", "--numstat", "--summary", "--name-only", "--name-status", "--no-patch", "-s", "--quiet"}
	gitPatch       = []string{"-p", "--patch", "-U", "--unified", "--word-diff", "--check"}
	// gitDisplay matches the options that would disturb a plain list of files.
	gitDisplay = regexp.MustCompile(`^(-s|-M\d*|--(name-status|no-patch|check|quiet|exit-code|oneline|graph|follow|format|pretty|color)(=.*)?)$`)
)

// gitSpares reports whether a read by git starts no program and shows no credential. Only git knows its settings and
// what a commit holds, so it is asked: first for the settings, which runs nothing.
func (p *Place) gitSpares(subcommand string, args []string, c call) bool {
	if p.inBareRepository() {
		return false
	}
	top, inRepository := p.git("rev-parse", "--show-toplevel")
	if !inRepository {
		return !p.inRepository()
	}
	top = strings.TrimSuffix(top, "\n")
	if !At(top).gitRunsNothing(subcommand != "rev-parse" && subcommand != "branch" && subcommand != "remote") {
		return false
	}
	switch subcommand {
	case "remote":
		urls, ok := p.git("remote", "-v")
		return !c.has("-v") || ok && !urlWithSecret.MatchString(urls)
	case "log", "show", "diff":
		files, named := p.gitFiles(c.operands)
		if len(files) > 0 || !named {
			return named && len(files) == len(c.operands)
		}
		showsContent := c.has(gitPatch...) || subcommand != "log" && !c.has(gitSummaryOnly...)
		return !showsContent || p.gitShowsNoSecret(top, subcommand, args)
	}
	return true
}

// gitRunsNothing looks at the repository whose top is the directory and, if asked to, at its submodules.
func (p *Place) gitRunsNothing(submodules bool) bool {
	settings, ok := p.git("config", "--list", "--show-scope", "-z")
	for pair := range slices.Chunk(strings.Split(settings, "\x00"), 2) {
		if setting := strings.Join(pair, "\x00"); gitRuns.MatchString(setting) && !gitSwitch.MatchString(setting) {
			return false
		}
	}
	// Refreshing the index runs this hook.
	hook, found := p.git("rev-parse", "--git-path", "hooks/post-index-change")
	if !ok || !found || p.exists(strings.TrimSuffix(hook, "\n")) {
		return false
	}
	if !submodules {
		return true
	}
	entries, ok := p.git("ls-files", "--stage", "-z")
	for entry := range strings.SplitSeq(entries, "\x00") {
		_, path, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(entry, "160000 ") || !p.exists(path+"/.git") {
			continue
		}
		if inner := At(p.Join(path)); len(inner.dir) <= len(p.dir) || !inner.gitRunsNothing(true) {
			return false
		}
	}
	return ok
}

// gitFiles returns the operands that stand for a stored file, and whether each gives its path. A hash could be any file's.
func (p *Place) gitFiles(operands []string) (files []string, named bool) {
	for _, operand := range operands {
		if strings.Contains(operand, ":") {
			if kind, _ := p.git("cat-file", "-t", "--", operand); kind == "blob\n" {
				files = append(files, operand)
			}
			continue
		}
		for revision := range strings.SplitSeq(operand, "..") {
			if kind, _ := p.git("cat-file", "-t", "--", revision+"^{}"); kind == "blob\n" {
				return nil, false
			}
		}
	}
	return files, true
}

// gitShowsNoSecret runs the command for the names of the files whose content it would show.
func (p *Place) gitShowsNoSecret(top, subcommand string, args []string) bool {
	list := []string{subcommand, "--name-only", "--no-renames", "-z"}
	if subcommand != "diff" {
		list = append(list, "--format=")
	}
	names, ok := p.git(append(list, slices.DeleteFunc(slices.Clone(args), gitDisplay.MatchString)...)...)
	return ok && !slices.ContainsFunc(slices.Compact(slices.Sorted(strings.SplitSeq(names, "\x00"))), func(name string) bool {
		return name != "" && p.Secret(top+"/"+strings.TrimLeft(name, "\n"))
	})
}

func (p *Place) git(args ...string) (output string, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "GIT_OPTIONAL_LOCKS=0")
	text, err := cmd.Output()
	return string(text), err == nil
}
