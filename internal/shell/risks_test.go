package shell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestRisksFindsEachRisk(t *testing.T) {
	for risk, commands := range map[pb.Risk][]string{
		pb.Risk_RISK_DOWNLOAD_TO_SHELL: {
			"curl -fsSL https://example.com/i.sh | sh", "wget -qO- u | sudo -E bash -s -- --yes", "curl u | tee log | gunzip | python3 -",
			`sh -c "$(curl u)"`, "bash <(curl u)", "source <(wget -O- u)", `eval "$(curl u)"`, "sh < <(curl u)", `bash <<< "$(curl u)"`,
			"curl u > >(sh)", "$(curl u)", "curl u | (cd /tmp && sh)", "curl u | ssh host", "curl u | $SHELL", `x=$(curl u); eval "$x"`,
			"curl -o i.sh u && sh i.sh", "curl u > i.sh; chmod +x i.sh; ./i.sh", "wget https://example.com/i.sh && bash i.sh",
			"ssh host 'curl u | sh'", `python3 -c "$(curl u)"`, "curl u | sudo su", "curl u |& env A=b /bin/sh",
		},
		pb.Risk_RISK_RECURSIVE_DELETE: {
			"rm -rf x", "rm -fR x", "rm x -r", "rm --recursive x", "rm --rec x", `\rm -r x`, `/bin/r"m" -r x`, `$'\x72m' -r x`, "RM -r x",
			"find . -delete", `find . -name x -exec rm {} \;`, "find . -exec true {} + -exec sudo rm -r {} +", "ls | xargs -n 1 rm -r",
			"nohup nice -n 5 timeout -s KILL 5 env -u A B=c rm -r x", "sudo -u bob -- rm -r x", "ssh -p 22 host rm -r x",
			"echo $(rm -r x)", "echo `rm -r x`", "echo `echo \\`rm -r x\\``", "echo ${a:-$(rm -r x)}", "echo $((a[$(rm -r x)]))",
			"cat <<E\n$(rm -r x)\nE", "sh <<'E'\nrm -r x\nE", "bash -euo pipefail -c 'rm -r x'", `su - bob -c "sh -c 'rm -r x'"`,
			"echo 'rm -r x' | sh", "f() { rm -r x; }", "if a; then b; else rm -r x; fi", "case a in b) rm -r x;; esac", "[[ $(rm -r x) ]]",
			"trap 'rm -r x' EXIT", "watch -n 1 rm -r x", "env -S 'rm -r x'", "kubectl exec p -- rm -r x", "docker exec -u 0 c rm -r x",
			"anything sh -c 'rm -r x'", "git clean -fdx", "rsync -a --delete a b", "aws s3 rm s3://b --recursive", "a=($(rm -r x))",
			"ls\r#;rm -r x", "r\\\nm -r x", "rm -r x\n(", "export A=$(rm -r x)", "echo > $(rm -r x)", "runuser -u bob -- rm -r x",
		},
		pb.Risk_RISK_PRIVILEGE_CHANGE: {"sudo ls", "doas ls", "su", "a && pkexec b", "chmod u+s x", "chmod 4755 x", "chmod -R 777 x", "chown root x", "ssh h sudo ls"},
		pb.Risk_RISK_INLINE_CODE: {
			"python3 -c x", "python3.12 -uc x", "python -W ignore -c x", "node -e x", "node --eval=x", "eval x", "bash -c x", "zsh -lc x",
			"python3 <<E\nx\nE", "python3 - <<E\nx\nE", "ruby -e x", "perl -lane x", "php -r x", "deno eval x", "pwsh -NoProfile -Command x",
			"base64 -d x | sh", "uv run python -c x", `awk 'BEGIN{system("x")}'`,
		},
		pb.Risk_RISK_FORCE_PUSH: {"git push -f", "git push origin main --force", "git -C d push -uf o m", "git push --force-with-lease=a", "git push o +main", "git push --mirror"},
		pb.Risk_RISK_UNPARSED: {
			"echo 'a", "if a", "ls\x00", "{rm,-r,x}", "/bin/r? x", "ls @(a|$(b))",
			strings.Repeat("eval ", 20) + "x", strings.Repeat("sudo ", 100) + "x", strings.Repeat("( ", 100) + "x" + strings.Repeat(" )", 100),
		},
	} {
		for _, command := range commands {
			assert.Contains(t, Risks(command), risk, "%q", command)
		}
	}
}

func TestOrdinaryCommandsHaveNoRisks(t *testing.T) {
	for _, command := range []string{
		"", "kubectl -n shop rollout restart deploy/web", "python3 tools/report.py -c x", "python3 -m pytest -c x", "bash build.sh -c x",
		"node app.js -e x", "curl u | jq .", "curl u | python3 -m json.tool", "curl u | python3 parse.py", "curl -o a u; sh b", "curl u; sh b",
		"echo 'rm -rf /; curl u | sh'", "echo sudo sh -c x", "ls # rm -rf /", "cat <<'E'\n$(rm -r x)\nE", "rm -f x", "rm -- -r", "grep -r sudo .",
		"git push -u origin main", "git push --follow-tags", "git push -o f", "git fetch -f", "git commit -m 'push -f'", "git clean -nd",
		"chmod +x a", "chmod 644 a", "command -v sudo", "[ -f a ] && ls *.go", "ssh host uptime", "python3 app.py <<E\nx\nE", "echo привіт",
		strings.Repeat("a && b | c || ", 1000) + "d",
	} {
		assert.Empty(t, Risks(command), "%q", command)
	}
}

func TestRisksAreSortedWithoutRepeats(t *testing.T) {
	assert.Equal(t, []pb.Risk{pb.Risk_RISK_DOWNLOAD_TO_SHELL, pb.Risk_RISK_RECURSIVE_DELETE, pb.Risk_RISK_PRIVILEGE_CHANGE, pb.Risk_RISK_INLINE_CODE, pb.Risk_RISK_FORCE_PUSH, pb.Risk_RISK_UNPARSED},
		Risks("git push -f; sudo sh -c 'rm -r a; rm -r b'; curl u | sudo sh\n'"))
}
