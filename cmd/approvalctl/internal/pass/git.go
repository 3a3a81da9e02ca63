package pass

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/programs"
)

// gitPatience bounds each look at a repository. One that takes longer asks.
const gitPatience = 5 * time.Second

var (
	// gitRuns matches a setting, as "scope\x00key\nvalue", with which a read starts a program. The user's own pager,
	// filters and drivers are trusted; a repository's, which the agent can write, are not.
	gitRuns = regexp.MustCompile(`^\w+\x00(core\.fsmonitor|diff\.external)\n` +
		`|^(local|worktree)\x00(core\.(pager|sshcommand|gitproxy|askpass|alternaterefscommand)|pager\..*|diff\..*\.(command|textconv)` +
		`|filter\..*|gpg\.(.*\.)?program|hook\..*|remote\..*\.promisor|extensions\.partialclone)\n`)
	gitSwitch     = regexp.MustCompile(`^\w+\x00(core\.fsmonitor|pager\..*)\n(?i:true|false|yes|no|on|off|1|0|)$`)
	urlWithSecret = regexp.MustCompile(`https?://[^/\s]+@`)
	// gitFindsNothing matches the errors for a revision or path that is not there.
	gitFindsNothing = regexp.MustCompile(`^fatal: (ambiguous argument .*: unknown revision|bad revision|your current branch .* does not have any commits|invalid object name|path .* (does not exist|exists on disk, but not) in)`)
	// gitDisplay matches the options that would disturb a plain list of files.
	gitDisplay = regexp.MustCompile(`^(-s|-M\d*|--(name-status|no-patch|check|quiet|exit-code|oneline|graph|follow|format|pretty|color)(=.*)?)$`)
)

// gitSpares reports whether a read by git starts no program and shows no credential. Only git knows its settings and
// what a commit holds, so it is asked: first for the settings, which runs nothing.
func (p *Place) gitSpares(r programs.Reading) bool {
	subcommand, operands := strings.Fields(r.Command)[1], r.Given()
	// Given two paths, git diff may compare whole directories, tracked or not.
	paths := slices.DeleteFunc(slices.Clone(operands), func(operand string) bool { return !p.exists(operand) })
	if subcommand == "diff" && len(paths) > 1 && !p.clearOfSecrets(paths, everything) {
		return false
	}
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
		return r.Command == "git remote" && !r.Has("-v") || ok && !urlWithSecret.MatchString(urls)
	case "grep":
		names, err := p.runGit(append([]string{"grep", "-l", "-z", "--full-name"}, r.Args...)...)
		exit, failed := errors.AsType[*exec.ExitError](err)
		// A file of a commit is listed as REVISION:PATH.
		return (err == nil || failed && exit.ExitCode() == 1) && p.noSecretAmong(top, strings.ReplaceAll(names, ":", "/"))
	case "cat-file":
		_, named := p.gitFiles(operands)
		return named || !showsContent(r)
	case "log", "show", "diff":
		files, named := p.gitFiles(operands)
		if len(files) > 0 || !named {
			return named && len(files) == len(operands)
		}
		return !showsContent(r) || p.gitShowsNoSecret(top, subcommand, r.Args)
	}
	return true
}

// showsContent reports whether a read by git shows what is in files that it does not name.
func showsContent(r programs.Reading) bool {
	patch := r.Has("-p --patch -U --unified --word-diff --check")
	switch r.Command {
	case "git log":
		return patch
	case "git show", "git diff":
		return patch || !r.Has("--stat --shortstat --numstat --summary --name-only --name-status --no-patch -s --quiet")
	case "git cat-file":
		return patch || !r.Has("-e -s -t")
	}
	return r.Command == "git grep"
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
	names, err := p.runGit(append(list, slices.DeleteFunc(slices.Clone(args), gitDisplay.MatchString)...)...)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return gitFindsNothing.Match(exit.Stderr)
	}
	return err == nil && p.noSecretAmong(top, names)
}

func (p *Place) noSecretAmong(top, names string) bool {
	return !slices.ContainsFunc(slices.Compact(slices.Sorted(strings.SplitSeq(names, "\x00"))), func(name string) bool {
		return name != "" && p.Secret(top+"/"+strings.TrimLeft(name, "\n"))
	})
}

func (p *Place) git(args ...string) (output string, ok bool) {
	output, err := p.runGit(args...)
	return output, err == nil
}

func (p *Place) runGit(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "GIT_OPTIONAL_LOCKS=0", "LC_MESSAGES=C", "LANGUAGE=C")
	text, err := cmd.Output()
	return string(text), err
}
