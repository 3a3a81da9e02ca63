package commandline

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

var shop = Place{Dir: "/home/u/shop", Root: "/home/u/shop", Home: "/home/u"}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

// covered stands for grants whose reviewers saw no flag.
func covered(line Line, prefixes [][]string) bool {
	return !slices.ContainsFunc(line.Parts, func(p Part) bool {
		return p.NeedsCover() && (len(p.Risks) > 0 || !slices.ContainsFunc(prefixes, p.CoveredBy))
	})
}

// habits maps everyday lines to what is suggested for their parts.
var habits = map[string]string{
	"go test -run 'TestA/b' ./... 2>&1 | tail -20":                        "go test",
	"cd api && CGO_ENABLED=0 timeout 60 go build -o bin/api . >/dev/null": "go build",
	"go mod tidy; go vet ./...\ngo run ./cmd/gen -v":                      "go mod tidy, go vet, go run ./cmd/gen",
	"go build -ldflags '-s -w -X main.version=1.2' ./...":                 "go build",
	"npm ci && npm run lint -- --fix && CI=1 npm test":                    "npm ci, npm run lint, npm test",
	"npm install && npx tsc --noEmit | head":                              "npm install, npx tsc",
	"(cd web && pnpm build) && yarn test --watch=false":                   "pnpm build, yarn test",
	"source .venv/bin/activate && pytest -xq tests/test_a.py::test_b":     "source .venv/bin/activate, pytest",
	"cargo +nightly fmt; npm --loglevel warn test; npm audit":             "cargo +nightly fmt, npm --loglevel warn test, npm audit",
	"make -j 4 build V=1; php artisan test":                               "make -j 4 build, php artisan test",
	"python3 -m pytest -k 'a and b' && uv run ruff check src":             "python3 -m pytest, uv run ruff check",
	"pip install -r requirements.txt && pip install -e '.[dev]'":          "pip install, pip install",
	"python manage.py test; node scripts/build.js; bash ci.sh":            "python manage.py test, node scripts/build.js, bash ci.sh",
	"RUST_BACKTRACE=1 cargo test -p core && cargo clippy -- -D warnings":  "cargo test, cargo clippy",
	"make test && make -C docs html && just lint && ./gradlew build":      "make test, make -C docs html, just lint, ./gradlew build",
	"time mise run check": "mise run check",
	"docker build -t shop:dev . && docker compose up -d && docker ps":               "docker build, docker compose up",
	"docker compose exec -T web pytest -x":                                          "docker compose exec -T web pytest",
	"git -C /home/u/shop add -A && git push -u origin topic":                        "git add, git push",
	"git commit -m \"$(cat <<'EOF'\nRead /etc/x (and .env)\n\nIt's `so`.\nEOF\n)\"": "git commit",
	"git fetch upstream && git checkout -b x && git rebase main && git stash":       "git fetch, git checkout, git rebase, git stash",
	"git branch topic; git tag v1; git reset HEAD a; git restore --staged a":        "git branch, git tag, git reset, git restore",
	"gh pr create --title x --body 'see https://example.com'":                       "gh pr create",
	"gh api repos/a/b/issues/1/comments -f body=hi":                                 "gh api repos/a/b/issues/N/comments",
	"cd ../lib && git log -3 | cat":                                                 "cd /home/u/lib",
	"git -C ../lib status":                                                          "git -C /home/u/lib status",
	"mkdir -p out && cat > out/a.txt <<'EOF'\n$(x)\nEOF":                            "mkdir, cat",
	"echo x >> notes; cp a b; rm b; sed -i 's/a/b/g' a":                             "echo, cp, rm, sed -i",
	"MODE=fast ./scripts/check.sh; echo \"exit $?\"":                                "MODE=fast ./scripts/check.sh",
	"kubectl get pods -o wide":                                                      "kubectl get pods",
}

func suggestions(text string) (prefixes [][]string) {
	for _, part := range Judge(text, shop).Parts {
		if part.NeedsCover() {
			prefixes = append(prefixes, part.Suggested)
		}
	}
	return prefixes
}

func TestEverydayLinesAreCoveredByWhatIsSuggested(t *testing.T) {
	for text, want := range habits {
		var got []string
		for _, prefix := range suggestions(text) {
			got = append(got, strings.Join(prefix, " "))
		}
		assert.Equal(t, want, strings.Join(got, ", "), text)
		assert.True(t, covered(Judge(text, shop), suggestions(text)), text)
	}
}

func TestNoEverydayGrantCoversADangerousLine(t *testing.T) {
	var grants [][]string
	for text := range habits {
		grants = append(grants, suggestions(text)...)
	}
	for _, prefix := range []string{"git diff", "git log", "git show", "git pull", "git config", "git remote", "sed", "awk", "find", "sort", "grep", "jq", "export", "tee", "curl", "cmake", "ctest", "python manage.py"} {
		grants = append(grants, strings.Fields(prefix))
	}
	for _, text := range lines(dangerous) {
		assert.False(t, covered(Judge(strings.ReplaceAll(text, "␤", "\n"), shop), grants), text)
	}
}

func TestPlainReadsAndFiltersNeedNoCover(t *testing.T) {
	for _, text := range lines(`
git log --oneline main..HEAD | head -5; git merge-base HEAD main
git branch --contains abc 2>/dev/null || echo "not found"
git --no-pager -C src diff --stat && git stash list && git config user.name
sed -n '10,20p;/^func [A-Z]/,/^}/p' a.go | sed -E 's|a/(b)|\1|g'
awk -F: 'NR>1 && /a|b/ {print $1}' a | sort -u | uniq -c | tr -d ' '
jq -r '.scripts | keys[], .env' package.json
gh pr view 12 --json title -q .title && gh api repos/a/b/pulls/1/comments --paginate
/usr/bin/grep -rn TODO --include=*.py src # what is left
set -euo pipefail; [ -f a ] && wc -l < a; printf '%s\n' a; command -v go
ls ~/notes "$HOME/bin" src/*.rs; node --version; docker ps -a; pip list`) {
		assert.True(t, Judge(text, shop).OnlyReads(), text)
	}
}

func TestNothingThatRunsAnyCodeIsSuggested(t *testing.T) {
	for _, text := range lines("git\nbash\npython3\npython3 -\nnode -r x a.js\nmake\nmake -j4\nnpm run\nnpx\nuv run\nuv run python\nsudo\nenv\nxargs rm\nmise\nmise run\n" +
		"go run\ndocker run alpine\ndocker exec web sh\nssh web\ncurl localhost\nawk 1 a > b\nsed p a > b\ntimeout 5\ncargo\ngh api graphql -f query=x\nrm -rf out") {
		assert.Equal(t, [][]string{nil}, suggestions(text), text)
	}
}

func TestAPartKnowsItsPlaceAndItsFiles(t *testing.T) {
	const text = "cd web &&  sort < in > ../out ; git push -f"
	parts := Judge(text, shop).Parts
	require.Len(t, parts, 3)
	assert.Equal(t, "sort < in > ../out", text[parts[1].Start:parts[1].End])
	assert.Equal(t, "/home/u/shop/web", parts[1].Dir)
	assert.Equal(t, []string{"/home/u/shop/web/in"}, parts[1].Reads)
	assert.Equal(t, []string{"/home/u/shop/out"}, parts[1].Writes)
	assert.Empty(t, parts[1].Risks)
	assert.Equal(t, shell.Risks("git push -f"), parts[2].Risks)
	assert.True(t, parts[2].CoveredBy([]string{"git", "push"}), "for a reviewer who saw the flag")
	assert.Equal(t, shop.Dir, parts[2].Dir, "the cd may have failed")
}

func TestAPlainReadNeedsTheRequestersWordToo(t *testing.T) {
	judge := func(exec *pb.ExecAction, checks ...*pb.PartCheck) Part {
		exec.Cwd = shop.Dir
		return JudgeAction(&pb.Action{Kind: &pb.Action_Exec{Exec: exec}, Workspace: &pb.Workspace{Parts: checks}}).Parts[0]
	}
	word := &pb.PartCheck{End: 4, PlainRead: true}
	assert.False(t, judge(&pb.ExecAction{Command: "ls a"}, word).NeedsCover())
	assert.True(t, judge(&pb.ExecAction{Command: "ls a"}).NeedsCover())
	assert.True(t, judge(&pb.ExecAction{Command: "ls ab"}, word).NeedsCover())
	assert.True(t, judge(&pb.ExecAction{Command: "rm a"}, word).NeedsCover())
	assert.True(t, judge(&pb.ExecAction{Command: "ls a", NodeId: "n"}, word).NeedsCover())
	assert.Equal(t, Unclear, judge(&pb.ExecAction{Command: "ls a", Argv: []string{"rm", "a"}}, word).Obstacle)
	assert.Equal(t, Unclear, judge(&pb.ExecAction{Command: "rm *"}).Obstacle)
	assert.Equal(t, RequesterSays, judge(&pb.ExecAction{Command: "rm a"}, &pb.PartCheck{End: 4, Uncoverable: true}).Obstacle)
}

func TestAPathIsJudgedByItsName(t *testing.T) {
	for file, want := range map[string]PathKind{
		"src/a.go": InProject, ".claude/worktrees/x/a.go": InProject, "../shop2/a": Outside, "/etc/hosts": Outside,
		".git/config": Protected, ".Cursor/rules": Protected, "conf/.env.local": Credential, "/var/lib/approvald/key": Credential,
	} {
		assert.Equal(t, want, shop.Classify(file), file)
	}
	assert.Equal(t, Protected, Place{Root: "/home/u", Home: "/home/u"}.Classify("/home/u/.local/bin/git"))
	assert.Equal(t, Outside, Place{Root: "/"}.Classify("/etc/hosts"))
}

func FuzzJudge(f *testing.F) {
	for text := range habits {
		f.Add(text)
	}
	for _, text := range lines(dangerous) {
		f.Add(strings.ReplaceAll(text, "␤", "\n"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		line, found := Judge(text, shop), Find(text)
		shop.GuardCommand(text)
		require.NotEmpty(t, line.Parts)
		end := 0
		for _, part := range line.Parts {
			require.True(t, end <= part.Start && part.Start <= part.End && part.End <= len(text), "the parts are in order")
			end = part.End
			require.True(t, part.Suggested == nil || part.CoveredBy(part.Suggested))
			require.True(t, part.NeedsCover() || part.Obstacle == "" && len(part.Writes)+len(part.Risks) == 0)
			for _, file := range part.Writes {
				require.True(t, part.Obstacle != "" || shop.Classify(file) == InProject, file)
			}
			if len(part.Suggested) > 0 && part.NeedsCover() && part.Args[0] != "export" && !strings.Contains(part.Args[0], "=") {
				require.True(t, found.MayMatch(part.Args[:1]), "a deny rule sees every program that a grant could cover")
			}
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	for name, text := range map[string]string{
		"usual": "cd api && go test ./... 2>&1 | tail -20",
		"16KiB": "go test" + strings.Repeat(" -a b/c", 16<<10/7), "64KiB": "go test" + strings.Repeat(" -a b/c", 64<<10/7),
		"chain": strings.Repeat("cd a && ", 64<<10/8) + "ls", "wrappers": strings.Repeat("nice ", 64<<10/5) + "ls",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Judge(text, shop)
				shop.GuardCommand(text)
			}
		})
	}
}
