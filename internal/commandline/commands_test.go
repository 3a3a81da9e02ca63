package commandline

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestADenyRuleSeesThroughDisguises(t *testing.T) {
	push := []string{"git", "push"}
	for _, text := range lines(`
ls && git push origin
"g"it 'pu'\sh
git $'\x70ush'
/usr/bin/GIT push
git -c a=b -C src --no-pager push
git --git-dir=x push
A=1 sudo -u ci env B=2 timeout 5 git push
echo "$(git push)"
cat <(git push)
bash -lc "sh -c 'git push'"
eval git push
if true; then for a in b; do git push; done; fi
find . -exec git push ';'
ssh web git push
uv run --frozen git push
approvalctl run -- git push`) {
		assert.True(t, Find(text).Match(push), text)
	}
	for _, text := range lines("git pushy\ngit -C push status\ngit --no-pager log push\necho git push\ngit commit -m 'git push'\ngit\ngit add $FILES") {
		assert.False(t, Find(text).MayMatch(push), text)
	}
	for _, text := range lines("$GIT push\ngit $VERB\ngit pu{sh,}\necho push | xargs git\ncat x | sh\nsh -c \"$X\"\npython3 -c 'x'\ngit -c alias.p=push p\ngit rebase -x 'git push'\n'") {
		assert.True(t, Find(text).MayMatch(push), text)
	}
	assert.True(t, Find("kubectl --request-timeout 5s -n prod delete pod a").Match(strings.Fields("kubectl delete")))
	assert.True(t, Find("npx -y wrangler@3 deploy").Match(strings.Fields("wrangler deploy")))
}

func TestTheGateGuardsItself(t *testing.T) {
	at := shop
	at.GatePaths = []string{"/srv/gate"}
	for want, texts := range map[Breach]string{
		AnswersApproval: `approvalctl allow abc
sh -c './bin/approvalctl --json deny abc'
approvalctl pending | xargs approvalctl allow
approvalctl allow abc --note --help
go run ./cmd/approvalctl allow abc
curl -d '{}' "$GATE/v1/approvals/$ID/resolve"`,
		MakesCredential: `approvalctl token create x
sudo approvalctl invite x
approvalctl login --no-browser
approvalctl reviewers reinstate ana
approvalctl grants add --prefix rm
approvalctl passkeys code ana
curl -d {} "$GATE/v1/passkey-codes"
curl -sX POST http://127.0.0.1:18789/v1/tokens
curl -d {} "$APPROVALD_URL/v1/grants"`,
		ReadsState: `cat ~/.local/state/approvald/tokens/admin.token
echo "$(cat $APPROVALD_STATE_DIR/key)"
sqlite3 /var/lib/approvald/ledger.db .dump
cd /srv && cp -r gate x
wc < /srv/gate/key`,
		EditsService: `approvalctl service uninstall`,
		EditsHook: `approvalctl hook uninstall claude
bash -c 'echo {} > ~/.claude/settings.json'
cd .codex && rm hooks.json
rm -rf .cursor
sed -i /approvalctl/d .gemini/settings.json
cp x .claude/settings.local.json`,
		"": `grep -rn 'approvalctl allow' docs
grep -rz /var/lib/approvald deploy
git commit -m 'Explain approvalctl allow and /var/lib/approvald'
echo approvalctl token create /etc/approvald
go test ./cmd/approvalctl/... ./services/approvald/...
approvalctl allow --help
approvalctl pending; approvalctl grants list; approvalctl rules test -- approvalctl allow x
cat .claude/settings.json; git add .claude/settings.json; cp .claude/settings.json x
rm -rf .claude/worktrees/x
curl -d a=b https://api.example.com/v1/tokens
curl -d a=b http://localhost:3000/v1/tokens; curl -X POST "$API/v1/invites"`,
	} {
		for _, text := range lines(texts) {
			assert.Equal(t, want, at.GuardCommand(text), text)
		}
	}
	assert.Equal(t, EditsHook, GuardAction(&pb.Action{Workspace: &pb.Workspace{Writes: []string{"/p/.claude/settings.json"}}}))
	assert.Empty(t, GuardAction(&pb.Action{Workspace: &pb.Workspace{Reads: []string{"/p/.claude/settings.json"}}}))
}

func TestOnlyAnEditThatMayTouchTheHookIsDenied(t *testing.T) {
	const header = "--- settings.json\n+++ settings.json\n@@ -1 +1 @@\n"
	for diff, want := range map[string]Breach{
		header + `   "command": "approvalctl hook claude"` + "\n" + `+  "model": "small",`: "",
		header + `-  "command": "/usr/bin/approvalctl hook claude"`:                        EditsHook,
		header + `-  "matcher": "*",`:                                                      EditsHook,
		header + `+  "disableAllHooks": true,`:                                             EditsHook,
		header + `+  "env": {"APPROVALD_ADDR": "x"},`:                                      EditsHook,
		"no diff": EditsHook,
	} {
		edit := &pb.Action{Kind: &pb.Action_Plugin{Plugin: &pb.PluginAction{Detail: diff}}, Workspace: &pb.Workspace{Writes: []string{"/p/.claude/settings.json"}}}
		assert.Equal(t, want, GuardAction(edit), diff)
	}
}
