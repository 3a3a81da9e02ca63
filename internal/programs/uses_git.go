package programs

import (
	"slices"
	"strings"
)

var gitUses = []Use{
	{Names: "git", Grant: Operand, Values: "-C -c --git-dir --work-tree --namespace --config-env", Flags: "-P -p --no-pager --paginate --bare --no-optional-locks"},
	{Names: "git", Runs: "--upload-pack --receive-pack --exec --ext-diff --textconv --extcmd --open-files-in-pager --template"},
	{Names: "git", Command: "commit", Texts: "-m --message --author --date --trailer", Values: "-F", Overrides: "-n --no-verify"},
	{Names: "git", Command: "merge|tag|stash|notes", Texts: "-m --message"},
	{Names: "git", Command: "merge|pull|rebase|cherry-pick|revert", Runs: "--strategy", Overrides: "--no-verify"},
	{Names: "git", Command: "merge|pull|rebase", Runs: "-s"},
	{Names: "git", Command: "rebase", Runs: "-x"},
	{Names: "git", Command: "log|shortlog|rev-list", Texts: "--grep --author --format --pretty -S -G"},
	{Names: "git", Command: "diff", Global: "--no-index"},
	{Names: "git", Command: "grep|cat-file|credential|archive|bundle|format-patch|fast-export|fast-import|checkout-index|read-tree|update-index", Always: Unseen},
	{Names: "git", Command: "add|rm|mv", Overrides: "-f --force"},
	{
		Names: "git", Command: "push", Values: "-o --push-option", Remote: "--repo", Check: pushesToOrigin,
		Overrides: "-f -d --force --force-with-lease --delete --mirror --prune --no-verify --all --branches",
	},
	{Names: "git", Command: "fetch|pull|ls-remote", Values: "--depth", Overrides: "-f --force --update-head-ok --refmap", Check: fetchesByName},
	{Names: "git", Command: "clone|send-email|send-pack|fetch-pack|daemon|svn|p4|subtree", Always: OtherRemote},
	{Names: "git", Command: "remote add|set-url|rename|remove|rm", Always: OtherRemote},
	{Names: "git", Command: "submodule add|set-url", Always: OtherRemote},
	{Names: "git", Command: "checkout|switch", Values: "-b -c", Overrides: "-f -B -C -p --force --force-create --discard-changes --ours --theirs --pathspec-from-file"},
	{Names: "git", Command: "checkout", Overrides: "--", Check: checksOutBranch},
	{Names: "git", Command: "restore", Overrides: "-W --worktree", Check: func(_ []string, call Call) Hazard { return unless(call.Has("--staged -S"), Overrides) }},
	{Names: "git", Command: "reset", Overrides: "--hard --merge --keep"},
	{Names: "git", Command: "branch", Overrides: "-D -M -C -f --force"},
	{Names: "git", Command: "tag", Overrides: "-d -f --delete --force"},
	{Names: "git", Command: "stash drop|clear", Always: Overrides},
	{Names: "git", Command: "reflog expire|delete|drop", Always: Overrides},
	{Names: "git", Command: "clean|prune|update-ref|replace|filter-repo", Always: Overrides},
	{Names: "git", Command: "gc|worktree|submodule", Overrides: "-f --force --prune"},
	{Names: "git", Command: "worktree|submodule|remote|bisect|lfs|notes", Grant: Operand},
	{Names: "git", Command: "apply|am|init", Grant: Never},
	{Names: "git", Command: "config|maintenance|var", Always: Settings},
	{Names: "git", Command: "difftool|mergetool|filter-branch|instaweb|hook|for-each-repo|merge-index|web--browse", Always: RunsProgram},
	{Names: "git", Command: "submodule|bisect foreach|run", Always: RunsProgram},

	{Names: "gh glab", Grant: Never, Values: "-R --repo", Texts: "-t --title -b --body -q --jq --notes --search", Remote: "-R --repo", Overrides: "--admin"},
	{Names: "gh glab", Command: "pr|mr|issue create|edit|comment|ready|checkout|view|list|diff|checks|status", Grant: Command},
	{Names: "gh glab", Command: "run|workflow|release|repo list|view|watch|rerun", Grant: Command},
	{Names: "gh glab", Command: "auth|secret|variable|alias|extension|config|ssh-key|gpg-key|codespace", Always: Settings},
	{
		Names: "gh glab", Command: "api", Grant: Operand, Texts: "-f --raw-field", Values: "-X --method -F --field -H --header --input",
		Overrides: "-X --method", Usual: "-X=GET -X=POST --method=GET --method=POST", Check: onlyGetsOrPosts,
	},
	{Names: "gh glab", Command: "api graphql", Grant: Never},
}

func unless(harmless bool, hazard Hazard) Hazard {
	if harmless {
		return 0
	}
	return hazard
}

func pushesToOrigin(operands []string, _ Call) Hazard {
	if len(operands) > 0 && operands[0] != "origin" {
		return OtherRemote
	}
	return unless(all(operands, isPlainRef), Overrides)
}

// fetchesByName admits any remote that the repository already has, since nothing is sent to it.
func fetchesByName(operands []string, _ Call) Hazard {
	if len(operands) > 0 && !isRemoteName(operands[0]) {
		return OtherRemote
	}
	return unless(all(operands, isPlainRef), Overrides)
}

// checksOutBranch refuses what can only be paths, whose changes would be lost. The requester tells the other paths from branches.
func checksOutBranch(operands []string, _ Call) Hazard {
	return unless(len(operands) <= 1 && !slices.ContainsFunc(operands, func(operand string) bool {
		return strings.HasPrefix(operand, ".") || strings.HasSuffix(operand, "/") || strings.ContainsAny(operand, "*?[:")
	}), Overrides)
}

// onlyGetsOrPosts refuses a method in a header, as the row refuses one in an option.
func onlyGetsOrPosts(operands []string, call Call) Hazard {
	return unless(len(operands) == 1 && !call.Has("-H --header"), Overrides)
}

// Generalize writes the numbers in the address of a GitHub comment as N, so that one grant reaches every thread
// of a repository. It returns any other command as it is.
func Generalize(argv []string) []string {
	if len(argv) < 3 || argv[0] != "gh" || argv[1] != "api" || !isCommentAddress(argv[2]) {
		return argv
	}
	names := strings.Split(argv[2], "/")
	for i := 4; i < len(names); i += 2 {
		names[i] = "N"
	}
	return slices.Concat(argv[:2], []string{strings.Join(names, "/")}, argv[3:])
}

var (
	isCommentAddress = lazily(`^repos/[^/]+/[^/]+/(issues|pulls)/\d+/comments(/\d+/replies)?$`)
	isRemoteName     = lazily(`^\w[\w-]*$`)
	isPlainRef       = lazily(`^[^+:][^*]*$`)
)
