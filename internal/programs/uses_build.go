package programs

import (
	"slices"
	"strings"
)

const (
	nodeManagers   = "npm pnpm yarn bun"
	pythonManagers = "uv poetry pipenv pdm hatch rye pixi conda"
	containerTools = "docker podman nerdctl"

	containerValues = "-e --env -w --workdir -u --user --name -p --publish --platform"
	containerFlags  = "--rm -i -t -it -T -d --init --no-deps --build"
)

// buildUses has compilers, package managers, task runners, test runners and containers.
var buildUses = []Use{
	{Names: "go", Grant: Operand, Values: "-C -o -tags -count -timeout -p", Texts: "-run -skip -bench -fuzz", WholeWords: true,
		Runs: "-exec -toolexec -vettool -fixtool -overlay -modfile -compiler -gccgoflags -gcflags -asmflags"},
	{Names: "go", Command: "mod|work|tool|run", Grant: Operand},
	{Names: "go", Command: "get", WithOperands: Installs},
	{Names: "go", Command: "install", Always: Elsewhere},
	{Names: "go", Command: "run", Check: func(operands []string, _ Call) Hazard {
		return unless(len(operands) == 0 || !strings.Contains(operands[0], "@"), Installs)
	}},
	{Names: "go", Command: "env", Always: Settings},
	{Names: "go", Command: "mod|work edit", Always: Settings},
	{Names: "go", Command: "clean", Global: "-modcache -i"},

	{Names: nodeManagers + " deno", Grant: Operand, Values: "--prefix -C --dir --cwd -w --workspace --filter -F",
		Global: "-g --global --location", Runs: "--userconfig --globalconfig --git --call --use-yarnrc --pnpmfile --global-pnpmfile --shell-mode"},
	{Names: nodeManagers + " deno", Command: "run|run-script|task", Grant: Operand},
	{Names: "yarn", Command: "workspace|workspaces", Grant: Never},
	{Names: nodeManagers + " deno", Command: "install|i|in|add|update|up|upgrade|install-test|it|ci", WithOperands: Installs},
	{Names: nodeManagers, Command: "audit fix", Always: Installs},
	{Names: nodeManagers, Command: "audit", Overrides: "--fix"},
	{Names: nodeManagers, Command: "exec|x|dlx", Launches: 1, Flags: "--no --no-install"},
	{Names: nodeManagers + " deno", Command: "create|init|link|explore|eval|repl|node|global", Always: RunsProgram},
	{Names: nodeManagers, Command: "config|c|set|get|token|login|adduser|owner|access|pkg", Always: Settings},
	{Names: nodeManagers + " cargo " + pythonManagers, Command: "publish|unpublish|deprecate|dist-tag|yank", Grant: Never},
	{Names: "npx bunx pnpx uvx", Launches: 1, Flags: "-y --yes --no --no-install"},

	{Names: "pip pipx " + pythonManagers, Grant: Operand, Remote: "--index --default-index --find-links --trusted-host",
		Global: "--user --system --break-system-packages", Runs: "--python --with"},
	{Names: "uv", Runs: "--script"},
	{Names: "uv", Command: "pip|tool|python", Grant: Operand},
	{Names: "pip pipx " + pythonManagers, Command: "install|add|download|wheel|inject", Values: "-r -c --requirement --group --extras -E", Remote: "-i -f", WithOperands: Installs},
	{Names: "uv", Command: "pip|tool install", Values: "-r -c --requirement", Remote: "-i -f", WithOperands: Installs},
	{Names: "pip " + pythonManagers, Command: "config|self|auth", Always: Settings},
	{Names: "pipx " + pythonManagers, Command: "run", Launches: 1, Values: "--extra --group --package -n", Flags: "-q --frozen --locked --no-sync --all-extras --dev"},
	{Names: "uv", Command: "tool run", Launches: 1},
	{Names: "pytest py.test", Grant: Command, Texts: "-k -m", Runs: "-p -o --override-ini --pdbcls --tx", Overrides: "--basetemp", Remote: "--pastebin", WholeWords: true},
	{Names: "coverage", Command: "run", Grant: Operand},
	{Names: "manage.py django-admin setup.py artisan rails", Grant: Operand, Runs: "--pythonpath"},
	{Names: "manage.py django-admin artisan rails", Command: "shell|shell_plus|dbshell|runscript|tinker|runner|r|console|c|dbconsole|db", Always: RunsProgram},
	{Names: "tox nox", Runs: "-x --override"},
	{Names: "tox", Command: "exec|e", Always: RunsProgram},

	{Names: "cargo", Grant: Operand, Values: "-C --manifest-path -p --package --features --bin", Runs: "--config -Z"},
	{Names: "cargo", Command: "install|add", WithOperands: Installs, Remote: "--git --index"},
	{Names: "cargo", Command: "install|uninstall", Always: Elsewhere},
	{Names: "cargo", Command: "rustc|rustdoc|watch", Always: RunsProgram},
	{Names: "cargo", Command: "login|owner", Always: Settings},
	{Names: "cargo", Command: "doc", Runs: "--open"},
	{Names: "cargo", Command: "clippy", Runs: "-C"},
	{Names: "bundle", Command: "exec", Launches: 1},
	{Names: "gem bundle composer brew apt apt-get dnf yum apk", Command: "install|add|require", WithOperands: Installs},
	{Names: "dotnet swift mix zig bazel", Grant: Operand, Runs: "--run_under"},

	{Names: "make gmake", Grant: Operand, Values: "-C --directory", Runs: "-f -E -e -I --file --makefile --eval --environment-overrides --include-dir", Check: oneTask},
	{Names: "just task rake invoke mage ninja", Grant: Operand, Runs: "-c -f -t -e -E -p -r --justfile --taskfile --rakefile --set --shell-arg", Check: oneTask},
	{Names: "mvn mvnw gradle gradlew sbt", Grant: Operand, Texts: "--tests", Values: "-pl", Runs: "-I --init-script -s --settings", WholeWords: true, Check: oneTask},
	{Names: "mise asdf rustup nx turbo lerna", Grant: Never},
	{Names: "mise nx turbo lerna", Command: "run|r", Grant: Operand, Runs: "-s -t --tool", Check: func(operands []string, _ Call) Hazard {
		return unless(!slices.Contains(operands, ":::"), RunsProgram)
	}},
	{Names: "turbo", Command: "run", Check: oneTask},
	{Names: "mise asdf", Command: "exec|x", Launches: 1},
	{Names: "cmake", Runs: "-E -P -C", Global: "--install", Check: func(operands []string, call Call) Hazard {
		return unless(!call.Has("-t --target") || !slices.Contains(operands, "install"), Elsewhere)
	}},
	{Names: "ctest", Runs: "-S -SP --script --build-and-test", Remote: "-D -T --dashboard --test-action", WholeWords: true},

	{Names: "tsc eslint prettier jest mocha mypy pyright black isort flake8 pylint unittest gofmt goimports gofumpt staticcheck govulncheck " +
		"rustfmt shellcheck shfmt rspec rubocop phpunit ctest stylelint markdownlint yamllint hadolint", Grant: Command},
	{Names: "ruff biome golangci-lint playwright vite next pre-commit", Grant: Operand},
	{Names: "jest vitest mocha playwright", Texts: "-t -g --grep --testNamePattern", Runs: "-r --globalSetup --setupFiles --testRunner --transform"},
	{Names: "vitest", Grant: Command},
	{Names: "pre-commit", Command: "try-repo|install|autoupdate", Always: Installs},
	{Names: "gcc g++ cc c++ clang clang++ rustc", Grant: Never, Runs: "-wrapper -fplugin -B -specs", WholeWords: true},

	{Names: containerTools + " docker-compose", Grant: Operand, Values: "-H --host --context --config -f --file --project-name --profile",
		Remote: "-H --host --context --push", Global: "--privileged --mount --volume --device --cap-add --pid --security-opt --ssh --secret --allow"},
	{Names: containerTools, Command: "compose|image|container|volume|network|system|buildx|builder", Grant: Operand},
	{Names: containerTools, Command: "push|login|cp|inspect|rm|rmi|kill|create|context|plugin", Grant: Never},
	{Names: containerTools, Command: "compose|image|container|volume|network|system|buildx|builder push|cp|inspect|config|rm|prune|kill|create", Grant: Never},
	{Names: containerTools, Command: "build", Check: func(operands []string, _ Call) Hazard {
		return unless(!slices.ContainsFunc(operands, func(context string) bool { return strings.HasPrefix(context, "github.com/") }), OtherRemote)
	}},
	{Names: containerTools, Command: "compose down", Overrides: "-v --volumes --rmi"},
	{Names: "docker-compose", Command: "down", Overrides: "-v --volumes --rmi"},
	{Names: containerTools + " docker-compose", Command: "run|exec", Launches: 2, Values: containerValues, Flags: containerFlags},
	{Names: containerTools, Command: "compose|container run|exec", Launches: 2, Values: containerValues, Flags: containerFlags},
	{Names: "kubectl oc helm", Values: "-n --namespace --context --kube-context", Remote: "--context --kube-context --cluster -s", Runs: "--post-renderer"},
	{Names: "kubectl oc", Command: "exec|run|debug|cp|config", Grant: Never},
	{Names: "terraform tofu pulumi", Command: "apply|destroy|up|import|state|output|console", Grant: Never},
}

// oneTask refuses what would let a grant for one task run others: more tasks, apart from the everyday ones, and
// variables, which can replace any command of a makefile.
func oneTask(operands []string, _ Call) Hazard {
	const everyday = "all build check compile fmt format lint test tests typecheck verify vet package assemble"
	for i, operand := range operands {
		if i > 0 && Listed("V=0 V=1", operand) { // the usual switch for a verbose build
			continue
		}
		if strings.Contains(operand, "=") && !IsHarmlessVariable(operand) || i > 0 && !Listed(everyday, operand) && !IsHarmlessVariable(operand) {
			return RunsProgram
		}
	}
	return unless(len(operands) == 0 || !strings.Contains(operands[0], "="), RunsProgram)
}

// linksOnly matches the linker flags that strip a Go binary or set its strings. Others can name a linker to run.
var linksOnly = lazily(`^( *(-s|-w|-X[ =][\w./-]+=[\w.+:-]*))*$`)

// linkerRuns reports whether a go command's -ldflags could run another program.
func linkerRuns(argv []string) bool {
	for i, arg := range argv {
		name, value, attached := strings.Cut(arg, "=")
		if !attached && i+1 < len(argv) {
			value = argv[i+1]
		}
		if strings.TrimLeft(name, "-") == "ldflags" && !linksOnly(value) {
			return true
		}
	}
	return false
}
