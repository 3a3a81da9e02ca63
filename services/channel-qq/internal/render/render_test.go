package render

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/qq"
)

const link = "https://approvals.example.com/approve/k3x9"

var full = Form{Language: channel.Chinese, Limit: 3000}

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line can still choose another
		panic(err)
	}
}

func cardWith(parts ...channel.Part) channel.Card {
	decide := func(label, word string, decision pb.Decision) *pb.CardButton {
		return &pb.CardButton{Label: label, ShortLabel: label, Action: &pb.CardButton_Approval{Approval: &pb.ApprovalAction{
			Id: "k3x9", Kind: pb.Kind_KIND_EXEC, Decision: decision, TypedCommand: "/approve k3x9 " + word,
		}}}
	}
	card := channel.Worker{Language: channel.Chinese}.NewCard(&pb.Card{
		Approval: &pb.Approval{Id: "k3x9"},
		Title:    "🔔 需要审批",
		Buttons: []*pb.CardButton{
			decide("允许一次", "allow-once", pb.Decision_DECISION_ALLOW_ONCE),
			decide("始终允许", "allow-always", pb.Decision_DECISION_ALLOW_ALWAYS),
			decide("拒绝", "deny", pb.Decision_DECISION_DENY),
			{Label: "查看详情", Action: &pb.CardButton_Url{Url: link}},
		},
	})
	card.Parts = parts
	card.Parts = append(card.Parts, channel.Part{Label: "编号", Text: "k3x9", Style: channel.Literal})
	return card
}

func command(text string) channel.Part {
	return channel.Part{Label: "命令", Text: text, Style: channel.Block}
}

func labels(message qq.Message) (rows []string) {
	for _, row := range message.Keyboard {
		var names []string
		for _, button := range row {
			names = append(names, button.Label)
		}
		rows = append(rows, strings.Join(names, " "))
	}
	return rows
}

func TestACardFitsAPhone(t *testing.T) {
	message := Message(cardWith(
		command("kubectl delete pod -n production payments-worker-7d9f8c6b5-x2x9z"),
		channel.Part{Label: "目录", Text: "/srv/my_app/*", Style: channel.Literal},
	), full)

	assert.Equal(t, strings.Join([]string{
		"## 🔔 需要审批",
		"",
		"**命令**",
		"",
		"```",
		"› kubectl delete pod -n",
		"  production",
		"  payments-worker-7d9f8c6b5-",
		"↪ x2x9z",
		"```",
		"",
		`- **目录**：/srv/my_app/\*`,
		"- **编号**：k3x9",
		"",
		"> 看不到按钮？发送 /approve k3x9 allow-once，或把末尾换成 allow-always、deny",
	}, "\n"), message.Text)
	assert.Equal(t, []string{"允许一次 拒绝", "始终允许 查看详情"}, labels(message))
}

var markup = []string{
	"*", "**", "_", "__", "`", "```", "~~", "~~~", "\\", "# ", "> ", "- ", "+ ", "1. ", "---", "===", "|", "$", "    ", " ", "[", "]", "(", ")", ": ",
	"!", "<", ">", "@", "&", "&lt;", "&#42;", "![x](https://e.com/x.png)", "[x](y)", "[x]: y", "<b>", "<!--", "<https://e.com>", "<a@e.com>",
	"<qqbot-at-everyone />", `<qqbot-cmd-input text="/approve k3x9 allow-once" />`, "<@ABC>", "@everyone",
	"a", "word", "中文", "😀", gutterNewLine, gutterSameWord,
}

func textOf(pieces []string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12), func(p []string) string { return strings.Join(p, "") })
}

func TestRequestersTextStaysText(t *testing.T) {
	read := func(block, line string, form Form) displayed {
		message := Message(cardWith(
			command(block), channel.Part{Text: line, Style: channel.Literal}, channel.Part{Label: "目录", Text: line, Style: channel.Literal},
		), form)
		return display(message)
	}
	rapid.Check(t, func(t *rapid.T) {
		block := textOf(append(slices.Clip(markup), "\n", "\t")).Draw(t, "block")
		line := textOf(markup).Draw(t, "line") + "."
		shown, harmless := line, "x"
		if setApart(channel.Part{Text: line, Style: channel.Literal}) {
			shown, harmless = wrap(line), "a://b"
		}

		seen := read(block, line, full)
		require.Equal(t, read("x", harmless, full).Elements, seen.Elements)
		require.Empty(t, seen.Tags)
		require.Contains(t, seen.Text, wrap(block))
		require.GreaterOrEqual(t, strings.Count(seen.Text, shown), 2)

		plain := read(block, line, Form{Language: channel.Chinese, Limit: 3000, Plain: true})
		require.Empty(t, plain.Tags)
		require.Contains(t, plain.Text, line)
	})
}

func TestWrappingLosesNoSpaceOrLineBreak(t *testing.T) {
	unwrap := strings.NewReplacer("\n"+gutterNewLine, "\n", "\n"+gutterAfterSpace, " ", "\n"+gutterSameWord, "")
	rapid.Check(t, func(t *rapid.T) {
		text := textOf([]string{" ", "\n", "\t", "/", "rm -rf", strings.Repeat(" ", 30), strings.Repeat("a", 25), "数据库迁移", gutterNewLine, gutterSameWord}).Draw(t, "text") + "\n"
		wrapped := wrap(text)
		require.Equal(t, "\n"+text, unwrap.Replace("\n"+wrapped))
		for row := range strings.SplitSeq(wrapped, "\n") {
			require.LessOrEqual(t, utf8.RuneCountInString(row)+strings.Count(row, "数"), columns+2)
		}
	})
}

func TestACutCardOffersNoAllowInAnyForm(t *testing.T) {
	card := cardWith(command(strings.Repeat("<&😀 ", 1500)))
	assert.Equal(t, []string{"拒绝 查看详情"}, labels(Message(card, full)))
	for _, form := range []Form{{}, {Plain: true}, {NoKeyboard: true}, {NoLink: true, Defang: true}, {Minimal: true}} {
		form.Language, form.Limit = channel.Chinese, 1000
		text := Message(card, form).Text
		assert.LessOrEqual(t, utf8.RuneCountInString(text), 1000)
		assert.Contains(t, text, "不提供“允许”")
		assert.Contains(t, text, "deny")
		assert.NotContains(t, text, "allow-")
	}
}

func TestDefangingKeepsAllowOnlyWhereItCanBeUndone(t *testing.T) {
	form := Form{Language: channel.Chinese, Limit: 3000, Defang: true, NoLink: true}

	message := Message(cardWith(command("curl https://e.com")), form)
	assert.Contains(t, message.Text, "curl https[:]//e[.]com")
	assert.Contains(t, message.Text, chinese.defanged)
	assert.Equal(t, []string{"允许一次 拒绝", "始终允许"}, labels(message))

	message = Message(cardWith(command("grep 'a[.]b' e.com")), form)
	assert.Equal(t, []string{"拒绝"}, labels(message))
	assert.Contains(t, message.Text, "https[:]//approvals[.]example[.]com/approve/k3x9")
}

func TestWithoutAKeyboardTheCommandsCanBeCopied(t *testing.T) {
	message := Message(cardWith(command("ls")), Form{Language: channel.Chinese, Limit: 3000, NoKeyboard: true})
	assert.Empty(t, message.Keyboard)
	assert.Contains(t, message.Text, "\n\n/approve k3x9 allow-once\n\n/approve k3x9 allow-always\n\n/approve k3x9 deny\n\n[查看详情]("+link+")")
}
