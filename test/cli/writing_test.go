package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

func TestANoteArrivesAsWrittenAndItsWriterIsToldOfAMask(t *testing.T) {
	const writing = "👩\u200d💻 می\u200cخواهم"
	w := start(t)
	w.open("plain", script("ls"))
	denial := w.ctl(nil, "deny", "plain", "--note", writing+"\tok\x1b[2J")
	ends(t, denial, 0)
	assert.NotContains(t, denial.Logs(), "secret")
	assert.Equal(t, writing+"\tok"+`\u{1B}[2J`, w.Get("plain").GetOutcome().GetNote())
	ends(t, w.ctl(nil, "show", "plain"), 0, writing)

	w.open("masked", script("ls"))
	ends(t, w.ctl(nil, "deny", "masked", "--note", "use DEPLOY_KEY=green-7"), 0, "looked like a secret", "use DEPLOY_KEY=***")
}

func TestShowGivesValuesAndKeepsTypedEscapesLiteral(t *testing.T) {
	w := start(t)
	w.open("tool", &approvaldv1.Action{Kind: &approvaldv1.Action_Plugin{Plugin: &approvaldv1.PluginAction{
		Title: "Run", Description: "A tool", Detail: "\tlet tab = '\\u{9}';", ArgumentsJson: `{"run":"a \u0026\u0026 \u62a5\u202e"}`,
	}}})
	ends(t, w.ctl(nil, "show", "tool"), 0, `→   let tab = '\u{9}';`, "is literal text", `"a && 报\u{202E}"`, "hidden characters")
}
