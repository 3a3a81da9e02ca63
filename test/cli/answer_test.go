package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func TestAllowTakesOnlyAnAnswerThatIsOnOffer(t *testing.T) {
	w := start(t)
	action := sdk.Question("Which store?", "Postgres", "SQLite, for now")
	action.Context = &pb.RequesterContext{Program: "Tinker", Project: "shop", Branch: "main", SessionLabel: "s7", Task: "mend the cart"}
	w.open("store", action)
	w.open("plain", argv("uptime"))
	assert.Contains(t, w.MustCtl("pending", "--kind", "question"), "Which store?  [says it is Tinker · shop (main) · s7]")

	ends(t, w.Ctl("allow", "store"), 1, "an answer is needed", "2. SQLite, for now")
	ends(t, w.Ctl("allow", "store", "--answer", "MySQL"), 1, "not on offer")
	ends(t, w.Ctl("allow", "store", "--answer", "1", "--answer", "2"), 1, "only one answer")
	ends(t, w.Ctl("allow", "plain", "--answer", "yes"), 1, "takes no answer")
	w.AwaitPending(2)

	for range 2 {
		ends(t, w.Ctl("allow", "store", "--answer", "sqlite, for now"), 0)
	}
	ends(t, w.Ctl("allow", "store", "--answer", "Postgres"), 1, "another answer came first")
	assert.Contains(t, w.MustCtl("history"), "Which store? → SQLite, for now")
	assert.Regexp(t, `(?s)Says task +mend the cart.*1\. Postgres.*Answer +SQLite, for now`, w.MustCtl("show", "store"))
}

func TestSeveralAnswersAndWholeAttachments(t *testing.T) {
	w := start(t)
	action := sdk.Question("Which checks?", "Lint", "Unit", "Soak")
	action.GetQuestion().Multiple, action.GetQuestion().FreeText = true, true
	action.Attachments = []*pb.Attachment{
		{Name: "plan.txt", Content: []byte(strings.Repeat("add a thing\n", 5000) + "drop \x1b[2J the rest")},
		{Name: "app.bin", Content: []byte{0, 1, 2, 0xff}},
	}
	w.open("checks", action)

	shown := w.MustCtl("show", "checks")
	assert.Contains(t, shown, `drop \u{1B}[2J the rest`)
	assert.Regexp(t, `app.bin \(4 bytes\)\n +SHA-256 +[0-9a-f]{64}`, shown)

	w.MustCtl("allow", "checks", "--answer", "3", "--answer", "lint", "--answer", "and a fuzz run")
	answer := w.Get("checks").GetOutcome().GetAnswer()
	assert.Equal(t, []string{"Lint", "Soak"}, answer.GetChoices())
	assert.Equal(t, "and a fuzz run", answer.GetText())
}
