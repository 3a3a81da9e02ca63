package sanitize

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/shell"
)

func BenchmarkCommandAndRisks(b *testing.B) {
	const command = "kubectl -n shop rollout restart deploy/web-1a2b3c4d"
	for b.Loop() {
		Command(command)
	}
}

func BenchmarkLine(b *testing.B) {
	for b.Loop() {
		Line("agent:main:deploy-bot")
	}
}

// awkwardInputs repeats the pieces that would show up a rescan or unbounded recursion.
func awkwardInputs(size int) map[string]string {
	inputs := map[string]string{}
	for _, piece := range []string{
		"a ", "a|", "a&&", "(", "$(", "eval ", "sudo ", "find -exec ", "ssh h ", "token=", "token=/", "?key=", "token: ", `token="`, "--token a ", "SG.", "\\",
		"sk-abcdef123456 ", "eyJaaaaaaaa", "a://b:", "\u200b", "-----BEGIN PRIVATE KEY-----", "a=$a;$a;", "echo a|sh;", "rm -a b ", "{a,", "`a\\b`", "a[", "token=a;",
		"a=", "A=", "auth=", "?a=", `key:"`, "cookie:a=", "a:a@", "a://a/hook/", "<a>", "<a ", "<token>", "password ", "identified a ", `login("a",`, "SG.-.", "--auth ",
		"mysql -pa\n", "data:\n ", "--- a\n+++ a.py\n", "---\n", `\u{9}`, "echo a|passwd;", "curl -ua:b ", "set token a ",
	} {
		inputs[piece] = strings.Repeat(piece, size/len(piece)) + "a"
		inputs["refused "+piece] = "fi " + inputs[piece]
	}
	for opening, closing := range map[string]string{"( ": " )", `"$(`: `)"`, "${a:-": "}", "$((1+": "))", "{ #\n": ";}"} {
		depth := min(size/len(opening+closing), 3000)
		inputs["nested "+opening] = strings.Repeat(opening, depth) + strings.Repeat("a", size/2) + strings.Repeat(closing, depth)
	}
	inputs["readers"] = "echo " + strings.Repeat("a ", size/4) + "|{ " + strings.Repeat("passwd;", size/14) + "}"
	inputs["settings"] = "--- a\n+++ a.env\n+" + strings.Repeat("a=b:", size/4)
	inputs["documents"] = strings.Repeat("( ", 40) + strings.Repeat("a<<E;", size/8) + "\n" + strings.Repeat("E\n", size/8) + strings.Repeat(")", 40)
	return inputs
}

// BenchmarkAwkwardInput shows linear time as the same MB/s at both sizes.
func BenchmarkAwkwardInput(b *testing.B) {
	for _, size := range []int{16 << 10, 64 << 10} {
		for name, input := range awkwardInputs(size) {
			b.Run(fmt.Sprintf("%q/%d", name, size), func(b *testing.B) {
				b.SetBytes(int64(len(input)))
				arguments := jsonOf(map[string]any{"text": input, "args": strings.Fields(input)})
				for b.Loop() {
					Command(input)
					shell.Risks(input)
					Prose(input)
					_, _ = Arguments(arguments)
				}
			})
		}
	}
}

func TestTheEndOfAwkwardInputStaysVisible(t *testing.T) {
	for name, input := range awkwardInputs(16 << 10) {
		assert.True(t, strings.HasSuffix(Command(input+"\nreboot").Text, "reboot"), name)
	}
}
