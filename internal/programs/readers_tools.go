package programs

const (
	gitDiffWords = "--stat --stat= --shortstat --numstat --summary --name-only --name-status --patch --no-patch --color --color= --no-color " +
		"--word-diff --word-diff= --unified= --diff-filter= --no-ext-diff --no-renames --check --ignore-all-space --ignore-space-change "
	gitWalkWords = "--all --branches --remotes --tags --reverse --merges --no-merges --first-parent --ancestry-path --left-right --not " +
		"--topo-order --date-order --oneline --max-count: --skip: --author: --grep: --since: --until: --after: --before: "
	// A format could ask for %G, which runs the signature checker, but only the one that git is configured with.
	gitLogWords = gitDiffWords + gitWalkWords + "--graph --decorate --decorate= --no-decorate --follow --source --full-history " +
		"--abbrev-commit --format= --pretty --pretty= --date="
	gitRefWords = "--list --contains: --no-contains: --merged --no-merged --points-at: --sort: --format: "

	ghWords = "--json: --jq: --repo: "
	ghLists = ghWords + "--limit: --state: --author: --assignee: --label: --search: --head: --base: --branch: --workflow: --status: --commit:"
)

var gitReaders = []Reader{
	{Names: "git status", Letters: "bsu", Words: "-uno -uall --short --branch --porcelain --porcelain= --untracked-files --untracked-files= --ignored --ignored="},
	{Names: "git diff", Letters: digits + "bMpUw", Words: gitDiffWords + "--cached --staged --quiet --exit-code --merge-base"},
	{Names: "git log", Letters: digits + "ipn:G:S:", Words: gitLogWords},
	{Names: "git show", Letters: digits + "psUw", Words: gitLogWords + " --quiet"},
	{Names: "git grep", Letters: "cEFhIilnPvwA:B:C:e:", Words: "--cached --line-number --ignore-case", Script: anyPattern, ScriptOptions: "-e"},
	{Names: "git cat-file", Letters: "epst"},
	{Names: "git blame", Letters: "eswL:", Words: "--date= --porcelain"},
	{Names: "git ls-files", Letters: "cdimosu", Words: "--cached --modified --deleted --others --ignored --stage --unmerged --exclude-standard --error-unmatch"},
	{Names: "git ls-tree", Letters: "dlrt", Words: "--name-only --long --full-tree"},
	{Names: "git diff-tree", Letters: "r", Words: "--no-commit-id --name-only --name-status --stat --root"},
	{Names: "git check-ignore", Letters: "qv"},
	{Names: "git rev-parse", Letters: "q", Operands: Texts, Words: "--abbrev-ref --short --short= --verify --quiet --show-toplevel --show-prefix " +
		"--git-dir --git-common-dir --is-inside-work-tree --symbolic-full-name"},
	{Names: "git rev-list", Letters: digits + "n:", Words: gitWalkWords + "--count"},
	{Names: "git shortlog", Letters: "ens", Words: gitWalkWords},
	{Names: "git merge-base", Words: "--all --is-ancestor --fork-point", Operands: Texts},
	{Names: "git describe,git name-rev", Words: "--tags --always --long --all --contains --name-only --exact-match --abbrev=", Operands: Texts},
	{Names: "git cherry,git count-objects", Letters: "vH", Operands: Texts},
	{Names: "git show-ref", Words: "--heads --tags --verify --quiet --hash", Operands: Texts},
	{Names: "git for-each-ref", Words: gitRefWords + "--count:", Operands: Texts},
	{Names: "git symbolic-ref", Letters: "q", Words: "--short", Operands: OneFile},
	{Names: "git branch", Letters: "arv", Words: gitRefWords + "--all --remotes --show-current", Operands: Texts, Only: onlyLists("")},
	{Names: "git tag", Letters: "l", Words: gitRefWords, Operands: Texts, Only: onlyLists("-l")},
	{Names: "git reflog", Letters: digits + "n:", Words: "--oneline --all --date=", Operands: None},
	{Names: "git reflog show", Letters: digits + "n:", Words: "--oneline --all --date=", Operands: Texts},
	{Names: "git stash list,git worktree list", Words: "--porcelain", Operands: None},
	{Names: "git remote", Letters: "v", Operands: None},
	{Names: "git remote get-url", Operands: Texts},
	{Names: "git config", Words: "--get --global --local", Operands: Texts, Only: func(r Reading) bool {
		return len(r.Files) == 1 && r.Files[0] == len(r.Args)-1 && isPublicGitSetting(r.Given()[0])
	}},
}

var isPublicGitSetting = lazily(`^(user\.(name|email)|(core|init|pull|push|merge|commit|gc)\.\w+)$`)

// onlyLists is for the commands that an operand makes create something, unless an option says that it is a pattern.
func onlyLists(short string) func(Reading) bool {
	return func(r Reading) bool {
		return len(r.Files) == 0 || r.Has("--list --contains --no-contains --merged --no-merged --points-at "+short)
	}
}

// toolReaders leaves out what loads a project's own code or settings that name programs, as cargo, make and go list do.
var toolReaders = []Reader{
	{Names: "gh pr view,gh issue view,gh repo view,gh release view", Letters: "cq:R:", Words: ghWords + "--comments", Operands: Texts, Only: staysOnGitHub},
	{Names: "gh pr diff,gh pr checks,gh pr status,gh issue status", Letters: "q:R:", Words: ghWords + "--name-only --required --watch", Operands: Texts, Only: staysOnGitHub},
	{Names: "gh run view", Letters: "vj:q:R:", Words: ghWords + "--log --log-failed --job:", Operands: Texts, Only: staysOnGitHub},
	{
		Names:   "gh pr list,gh issue list,gh run list,gh release list,gh workflow list,gh label list",
		Letters: "L:s:q:R:", Words: ghLists, Operands: None, Only: staysOnGitHub,
	},
	// Without a field or a method it is a GET.
	{Names: "gh api", Letters: "q:", Words: "--paginate --slurp --jq:", Operands: Texts, Only: func(r Reading) bool {
		return len(r.Files) == 1 && isPublicEndpoint(r.Given()[0]) && all(r.Values("-q --jq"), jqOnlyFilters)
	}},
	{Names: "go version,git --version,node --version,node -v,npm --version,npm -v,python --version,python3 --version,pip --version," +
		"docker --version,gh --version,make --version,java -version,ruby --version,uv --version", Operands: None},
	{Names: "go env", Operands: Texts, Only: func(r Reading) bool { return len(r.Files) > 0 && all(r.Given(), isPublicGoSetting) }},
	{Names: "gofmt", Words: "-l -d -s -e", Descends: func(Reading) Descent { return Descent{Below: true, Names: []string{"*.go"}} }},
	{Names: "npm ls,npm list", Words: "--all --json --depth=", Operands: Texts},
	{Names: "pip list,pip3 list,pip show,pip3 show", Words: "--format=", Operands: Texts},
	{Names: "docker ps,docker images,docker image ls,docker container ls,docker volume ls,docker network ls", Letters: "aqf:", Words: "--all --filter: --format:", Operands: Texts},
}

var (
	isPublicGoSetting = lazily(`^(GO(PATH|ROOT|OS|ARCH|BIN|MOD|MODCACHE|CACHE|VERSION|WORK|TOOLCHAIN)|CGO_ENABLED)$`)
	isGitHubName      = lazily(`^(https://github\.com/[\w./#-]+|[\w#-][\w.#-]*|[\w-]+(/[\w.-]+)+)$`)
	isRepository      = lazily(`^[\w-]+/[\w.-]+$`)
	// isPublicEndpoint leaves out a repository's settings, keys, variables and file contents.
	isPublicEndpoint = lazily(`^/?(user|rate_limit|search/(issues|repositories)|repos/[\w{}:-]+/[\w{}:-][\w{}:.-]*` +
		`(/(pulls|issues|commits|compare|branches|tags|releases|labels|milestones|check-runs|check-suites|actions/(runs|jobs|workflows))(/[\w-][\w.-]*)*)?)(\?[\w=&%+:,./-]*)?$`)
)

// staysOnGitHub refuses another host, to which a read could carry data.
func staysOnGitHub(r Reading) bool {
	names := isGitHubName
	if r.Command == "gh repo view" {
		names = isRepository
	}
	return all(r.Given(), names) && all(r.Values("-R --repo"), isRepository) && all(r.Values("-q --jq"), jqOnlyFilters)
}
