package sanitize

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/approvald/approvald/internal/shell"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000"} { // the command line can still choose others
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// plantedScript draws nested shell in which every secret holds "S3CR3T" and every command that runs is "reboot".
func plantedScript(t *rapid.T, depth int) string {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "piece") }
	if depth == 0 {
		value := pick("S3CR3T", "'S3CR3T S3CR3T'", `"S3CR3T;S3CR3T"`, `S3CR3T\ S3CR3T`, "S3CR3T'|S3CR3T'", "S3CR3T$(reboot)S3CR3T", "\"S3CR3T`reboot`\"", "S3\u200bS3CR3T")
		return strings.ReplaceAll(pick(
			"TOKEN=@@ reboot", "export A_KEY=@@", "reboot --password @@", "reboot --api-key=@@", "env DB_PASSWD=@@ reboot", "reboot sk-S3CR3T0123",
			"reboot -H 'Authorization: Bearer S3CR3T'", "reboot https://bob:S3CR3T@host", `reboot '{"secret":"S3CR3T S3CR3T"}'`, "reboot --token", "TOKEN= reboot",
			"echo 'S3CR3T S3CR3T' | reboot --password-stdin", "sshpass -p @@ reboot", "echo S3CR3T | sudo -S reboot", "curl -b 'sid=S3CR3T' -u a:@@", "gh secret set A -b @@",
			"echo reboot | sudo -S at now", "reboot '<password>S3CR3T</password>'", "reboot 'a:S3CR3T@tcp(h)/d'", "sshpass -p S3CR3T ssh h reboot -p reboot",
			`echo "TOKEN="`, "echo -----BEGIN PRIVATE KEY-----", "echo '-----END PRIVATE KEY-----'",
		), "@@", value)
	}
	inner := plantedScript(t, depth-1)
	switch pick("list", "group", "argument", "document") {
	case "list":
		return inner + pick(";", "\n", "&&", "||", " & ") + plantedScript(t, depth-1)
	case "group":
		return fmt.Sprintf(pick("( %s\n)", "{ %s\n}", "if %s\nthen reboot; fi", "SECRET=$( %s\n)", "reboot --token \"$( %s\n)\""), inner)
	case "document":
		return fmt.Sprintf("{ sh <<'E%d'\n%s\nE%[1]d\n}", depth, inner)
	}
	return pick("sh -c ", "sudo bash -lc ", "eval ", "ssh host ", "timeout 5 su -c ") + shell.Join([]string{inner})
}

func TestPlantedSecretsGoAndPlantedCommandsStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := plantedScript(t, rapid.IntRange(0, 4).Draw(t, "depth"))
		for _, shown := range []string{Command(script).Text, Argv([]string{"sh", "-c", script})[2]} {
			require.NotContains(t, shown, "S3CR3T")
			require.Equal(t, strings.Count(script, "reboot"), strings.Count(shown, "reboot"), shown)
		}
	})
}

func TestPlantedCommandsStayWhenTheTextDoesNotParse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		script := "fi; " + plantedScript(t, rapid.IntRange(0, 3).Draw(t, "depth"))
		shown := Command(script).Text
		require.Equal(t, strings.Count(script, "reboot"), strings.Count(shown, "reboot"), shown)
	})
}

var soup = []string{
	"TOKEN=", "--token ", "password: ", "sk-abcdef123456", "https://a:", "@h", "Authorization: Bearer ", "-----BEGIN PRIVATE KEY-----", "MIIE", "a1", "sh -c ",
	"eval ", "sudo ", " ", " ", "\n", "\r", "\t", ";", "|", "&", "'", `"`, "`", `\`, "$(", ")", "(", "${a:-", "}", "$'", "<<E\n", "\nE\n", ">", "#", "\u200b", "é", "\xff", "***",
	"Cookie: a=", "<token>", "</token>", "name: TOKEN\n", "value: ", "stringData:\n  a: ", "--- a\n+++ a.py\n+", "--- a\n+++ a.yml\n+", "echo ", "|passwd", "curl -u", "mysql -p",
	"sqlplus ", "/", ":", "=", "@tcp(", "identified by ", "password ", "login(", "Zq8xK2vN7wB4", `\u{9}`, "[", "]", ",", "-", ">.pgpass", "auth",
}

func TestInvariantsHoldForAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkInvariants(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(soup), 0, 14).Draw(t, "pieces"), ""))
	})
}

func FuzzInvariants(f *testing.F) {
	f.Add(strings.Join(soup, ""))
	f.Add("TOKEN='a b' sh -c \"app --token x$(id) `ls`\" <<E | a=(b) c\n{\"password\":\"x\"}\nE\n" + pemKey)
	f.Fuzz(func(t *testing.T, text string) { checkInvariants(t, text) })
}

func checkInvariants(t require.TestingT, text string) {
	shown := Command(text)
	for _, out := range append(Argv(strings.Split(text, " ")), shown.Text, Line(text), Escape(text), strings.ReplaceAll(Prose(text), "\n", "")) {
		require.True(t, utf8.ValidString(out) && !strings.ContainsFunc(out, mustEscape), "%q", out)
		require.Equal(t, out, Escape(out))
	}
	arguments, err := Arguments(jsonOf(map[string]any{text: text, "command": text, "cookie": text, "args": strings.Split(text, " ")}))
	require.NoError(t, err)
	require.False(t, strings.ContainsFunc(strings.ReplaceAll(arguments.Text, "\n", ""), mustEscape), "%q", arguments.Text)
	end, runes := 0, []rune(shown.Text)
	for _, span := range shown.Spans {
		require.True(t, end <= span.Start && span.Start < span.End && span.End <= len(runes), "%+v", shown)
		end = span.End
		if want, fixed := map[Role]string{RoleMask: mask, RoleNewline: `\u{A}`, RoleTab: `\u{9}`}[span.Role]; fixed {
			require.Equal(t, want, string(runes[span.Start:span.End]))
		}
	}
	masked := maskWords(shell.Analyze(text).Data, len(text))
	if masked == nil {
		require.Equal(t, Escape(text), shown.Text)
		require.Len(t, roles(shown)[RoleNewline], strings.Count(text, "\n"))
		return
	}
	for _, at := range executedBytes(text) {
		require.False(t, at < len(masked) && masked[at], "byte %d of %q is hidden in %s", at, text, shown.Text)
	}
}

// executedBytes asks the parser, not the analysis, where the programs, operators and substitutions of text are.
func executedBytes(text string) (offsets []int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || strings.ContainsAny(text, "\r\x00") { // the parser reads these two unlike a shell
		return nil
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				continue
			}
			for _, part := range node.Args[0].Parts {
				switch part.(type) {
				case *syntax.Lit, *syntax.SglQuoted:
					for at := part.Pos().Offset(); at < part.End().Offset(); at++ {
						offsets = append(offsets, int(at))
					}
				}
			}
		case *syntax.BinaryCmd:
			offsets = append(offsets, int(node.OpPos.Offset()))
		case *syntax.Redirect:
			offsets = append(offsets, int(node.OpPos.Offset()))
		case *syntax.CmdSubst:
			offsets = append(offsets, int(node.Left.Offset()), int(node.Right.Offset()))
		case *syntax.Stmt:
			if node.Semicolon.IsValid() {
				offsets = append(offsets, int(node.Semicolon.Offset()))
			}
		}
	}
	return offsets
}
