package sanitize

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommandShowsHiddenCharactersAsEscapes(t *testing.T) {
	assert.Equal(t, `echo ok\u{A}rm\u{A0}-r \u{202E}gpj.x\u{200B} \u{1B}[2K привіт 😀`,
		Command("echo ok\nrm\u00a0-r \u202egpj.x\u200b \x1b[2K привіт 😀").Text)
}

func TestCommandMasksEveryKindOfSecretAtOnce(t *testing.T) {
	assert.Equal(t, `API_KEY=*** deploy --token *** -H "Authorization: Bearer ***" https://bob:***@example.com/app *** --verbose`,
		Command(`API_KEY=a0value0 deploy --token b0value0 -H "Authorization: Bearer c0value0" https://bob:d0value0@example.com/app sk-e0value0123 --verbose`).Text)
}

// cases turns texts in which «» marks each secret into inputs and what must be shown for them.
func cases(marked ...string) map[string]string {
	secret := regexp.MustCompile(`(?s)«.*?»`)
	shown := map[string]string{}
	for _, text := range marked {
		shown[strings.NewReplacer("«", "", "»", "").Replace(text)] = secret.ReplaceAllString(text, mask)
	}
	return shown
}

func checkCommands(t *testing.T, marked ...string) {
	t.Helper()
	for command, want := range cases(marked...) {
		assert.Equal(t, Escape(want), Command(command).Text)
	}
}

const pemKey = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAmadeUp0123456789madeUp0123456789madeUp0123456789\nbWFkZQ==\n-----END RSA PRIVATE KEY-----"

func TestCommandMasksWholeValues(t *testing.T) {
	checkCommands(t,
		"DB_PASSWORD=«x» app", "TOKEN='«a b;c|d$(e)»' app", `export API_KEY="«a b»"`, `export "API_KEY=«a b»"`, `PGPASSWORD=«a\ b» psql`,
		"TOKEN=«a»'«b c»' app", `TOKEN=$'«a\tb»' app`, "env -i 'A_KEY=«a b»' app", "sudo SECRET='«a;b»' app", "app ${API_KEY:-«abc»}",
		"app --token «x» -v", "app --password='«a b»'", "app '--api-key=«a;b»'", `app --client-secret "«a b»"`, "app --token \\\n «x»",
		"docker run -e 'DB_PASSWORD=«a b»' image", "kubectl create secret generic s --from-literal=password='«a b»'", "app PASSWORD='«a b»'",
		"curl -u bob:«pw» u", "curl -sSu bob:«pw» -ubob:«pw» u", "openssl enc -pass pass:«a»", "curl -H X-Token:«a» u",
		"mysql -p«pw» db", "sshpass -p «pw» ssh h", "docker login -p «pw»", "aws configure set aws_secret_access_key «abc»",
		"curl -H 'X-Api-Key: «abc»' -H 'authorization: Basic «YTpi»' u", "curl 'https://h/p?a=1&access_token=«x»&b=2'", "psql 'postgres://u:«a&b;c»@h/d'",
		`curl -d '{"user":"bob","password":"«a b;c»"}' u`, `curl -d "{\"apiKey\": \"«a b»\"}" u`, "echo '«"+pemKey+"»' > key", "args=(--token «x»)",
		"cat > .env <<E\nPASSWORD=\"«a b»\"\nTOKEN=«x»\nE\nls", "cat <<'E'\ndb:\n  password: «abc»\nE", "ls # TOKEN=«x»", "TOKEN=«пароль» app",
		"app «sk-abc\u200bdef123456»", "app --to\u200bken «x»", "app «sk-abc»'«def123456»'", "$HOME/bin/app --password '«a b»'",
		`TOKEN=«abc123»; ssh h "app --token $TOKEN"`, "curl -H 'Authorization: Bearer «abc123»' u | sh",
	)
}

func TestCommandMasksInsideScripts(t *testing.T) {
	checkCommands(t,
		"sh -c 'TOKEN=«a»;reboot'", `bash -lc "TOKEN='«a b»' reboot"`, "sudo -u bob env A=b sh -c 'app --token «x»|reboot'", "eval 'TOKEN=«a» reboot'",
		"eval TOKEN='«a»;reboot'", "eval app --token '«a»;reboot'", "ssh host app --token '«a» && reboot'", "su bob --command='TOKEN=«a» reboot'",
		`sh -c "sh -c \"TOKEN='«a b»' reboot\""`, `sh -c $'TOKEN=«a»\nreboot'`, `sh -c $'TOKEN=«a»\x3breboot'`, "sh <<E\nTOKEN='«a b»' reboot\nE",
		`find . -exec sh -c 'TOKEN=«a» reboot' \;`, "echo TOKEN='«a1»;reboot' | sh", "echo `app --token «x» \\`reboot\\``", "alias ls='TOKEN=«a» reboot'",
	)
}

func TestMasksNeverCoverWhatRuns(t *testing.T) {
	checkCommands(t,
		"TOKEN=«a»;reboot ls", "PASSWORD=`reboot` ls", `TOKEN="«a»$(reboot)«b»" ls`, "app --token «a»&reboot", "app --token\nreboot", "TOKEN= reboot",
		"app --token <(reboot)", "app --token >out", "sk-abcdef123456 x", "sudo -u bob sk-abcdef123456", "a | xargs sk-abcdef123456", ">--token reboot",
		"env -u --token reboot", "env {TOKEN=a,reboot}", "sh sk-abcdef123456", "rm -rf -- --token home", "app --token --force", "app --token {a,--force}",
		"TOKEN=reboot; $TOKEN", `TOKEN='rm -r x'; A=$TOKEN; eval "$A"`, "TOKEN='rm -r x' sh -c '$TOKEN'", "${TOKEN:-reboot}", "TOKEN=reboot; declare -n A=TOKEN; $A",
		"TOKEN='$(reboot)'; echo ${TOKEN@P}", "TOKEN='a[$(reboot)]'; echo $((TOKEN))", "f() { $2; }; f --token reboot", "docker run -e TOKEN=reboot i sh -c '$TOKEN'",
		`TOKEN='«a1»;reboot'; sh -c "echo $TOKEN"`, "echo TOKEN='«a1»;reboot' >x; sh x", "cat >x <<E\nsk-abcdef123456\nE\nsh x", "ls\r#;TOKEN=«a»;reboot",
		"unknown 'TOKEN=«a»;reboot'", "unknown 'TOKEN=«a» reboot'", `unknown 'echo "TOKEN=";reboot;echo ""'`, "make TOKEN='«a»;reboot'",
		`python3 -c 'token=os.system("reboot")'`, "curl https://bob:a;reboot;@host", "curl https://evil.example/:a@good.example",
		"echo -----BEGIN PRIVATE KEY-----\nreboot\necho -----END PRIVATE KEY-----", "echo '-----BEGIN PRIVATE KEY-----';Reboot;'-----END PRIVATE KEY-----'",
		"unknown '«-----BEGIN PRIVATE KEY-----\nMIIE»\nreboot\n-----END PRIVATE KEY-----'",
	)
}

func TestCommandIsCautiousWithTextThatDoesNotParse(t *testing.T) {
	checkCommands(t,
		"TOKEN=«a»;reboot; (", "TOKEN='«a b»' reboot (", "TOKEN='«a1»;reboot", "app --token «x» «sk-abcdef123456» )", "if sudo sk-abcdef123456",
		`echo "TOKEN=";reboot;echo "" (`, "TOKEN=\"«a»$(reboot)\" (", "A=b sk-abcdef123456 (", "TOKEN='«a;b»' app\nTOKEN=«c»|reboot (",
		"( # \"\nA=\"\nTOKEN=\"«a» reboot \"\"", "eval TOKEN='«a1» reboot' (", "sh -c 'TOKEN=«a» reboot' (", "eval TOKEN='«a1»;reboot' (",
	)
}

func TestCommandsWithoutSecretsAreUnchanged(t *testing.T) {
	checkCommands(t,
		"API_KEY=$API_KEY app", `app --token "$(cat t)" --password=${P}`, `curl -H "Authorization: Bearer $T" -H 'Cookie: a=b' https://bob:$P@h`,
		"app --token-file t --password-stdin --max-tokens 5 --no-password db", "SSH_KEY=~/.ssh/id TLS_KEY=/etc/tls/k.pem app", "USE_TOKEN=true BYPASS=1 app",
		"kubectl delete secret prod-db", "aws s3api get-object --key a/b --starting-token x", "sort --key=2 a", "SORT_KEY=name app", "git checkout task-1234567890",
		"docker compose -p shop up", "docker run -p 80:80 i", "docker build --secret id=a,src=b .", "mkdir -p a", "git clone ssh://git@host:22/a", "npm_config_registry=a npm i",
		"git commit -m 'fix the token: it expired'", "aws x arn:aws:secretsmanager:r:1:secret:prod-db1", "pip install sk-learn-demo", "curl 'h?key=name&page_token=2'",
		"git push origin fix-token:release1", "git commit -m 'fix-token: handle expiry'", "docker run -v secret:data1234 i", "for KEY in a b; do echo $KEY; done",
		"curl https://token=a@evil.example/", "curl -H -u https://evil.example/",
	)
}

func roles(shown Shown) map[Role][]string {
	found := map[Role][]string{}
	for _, span := range shown.Spans {
		found[span.Role] = append(found[span.Role], string([]rune(shown.Text)[span.Start:span.End]))
	}
	return found
}

func TestSpansNameThePartsOfACommand(t *testing.T) {
	assert.Equal(t, map[Role][]string{
		RoleProgram: {"ls", "sudo", "sh", "app", "id", "id"}, RoleString: {`"😀 `, `"`, "'", " --token ", "'"}, RoleOperator: {";", "|", ">"},
		RoleExpansion: {"$A", "$(", ")"}, RoleComment: {"# é"}, RoleKeyword: {"if", "then", "fi"}, RoleMask: {"***"},
		RoleHidden: {`\u{200B}`, `\u{200B}`}, RoleNewline: {`\u{A}`}, RoleTab: {`\u{9}`},
	}, roles(Command("if ls \"😀 $A\"; then sudo sh -c 'app --token x' | id $(id) >a\u200b\u200b\n\tfi # é")))
}

func TestTypedEscapesAndMasksGetNoSpan(t *testing.T) {
	assert.Equal(t, map[Role][]string{RoleProgram: {"app"}}, roles(Command(`app --token *** a\u{A}#b \u{9}`)))
}

func TestArgvMasksByPosition(t *testing.T) {
	for joined, want := range cases(
		"app¦--token¦«a b;c»¦¦--password=«x y»¦-v", "env¦A_KEY=«a b»¦app", "sudo¦sh¦-c¦TOKEN='«a b»';reboot", "ssh¦h¦app¦--token¦«a»;reboot",
		"sk-abcdef123456¦«sk-abcdef123456»", "echo¦a\nb", "sh¦-c¦$2¦sh¦--token¦reboot",
	) {
		assert.Equal(t, strings.Split(Escape(want), "¦"), Argv(strings.Split(joined, "¦")))
	}
}
