package questions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func TestOnlyAnAnswerOnOfferSettlesAQuestion(t *testing.T) {
	w := start(t, "rules: [{name: all, match: {agents: ['*']}, decision: allow}]")
	w.write(".git/HEAD", "ref: refs/heads/fix/login\n")
	asking := w.ctl("ask", "Which region?", "--choice", "eu", "--choice", "us")
	question := w.AwaitPending(1)[0]
	assert.Equal(t, "fix/login", question.GetPresentation().GetContext().GetBranch())
	assert.Nil(t, question.GetPresentation().GetGrantOffer())
	for _, answer := range []*pb.Answer{
		nil, {Choices: []string{"mars"}}, {ChoiceIndexes: []uint32{2}}, {Choices: []string{"eu", "us"}}, {Text: "later"},
	} {
		_, err := w.allow(question, answer)
		assert.Equal(t, pb.ErrorReason_ERROR_REASON_NOT_OFFERED, sdk.Reason(err), "%v", answer)
	}
	resolved, err := w.allow(question, &pb.Answer{ChoiceIndexes: []uint32{1}})
	require.NoError(t, err)
	require.True(t, resolved.GetApplied())
	ends(t, asking, 0, "Which region?")
	assert.Equal(t, "us\n", asking.Stdout())

	denied := w.ctl("ask", "Ship it?")
	w.Resolve(w.AwaitPending(1)[0], pb.Decision_DECISION_DENY, "not on a Friday")
	ends(t, denied, 77, "not on a Friday")
	assert.Empty(t, denied.Stdout())
	ends(t, w.ctl("ask", "Which?", "--choice", "a", "--choice", " a"), 64, "two choices")
	ends(t, w.ctl("ask", "Which?", "--link", "javascript:alert(1)"), 64, "http or https")
	ends(t, w.ctl("wait", "nonesuch"), 64, "no question")
}

func TestAnAnswerIsSanitizedKeptJournalledAndFound(t *testing.T) {
	w := start(t, "")
	ends(t, w.ctl("ask", "What next?", "--id", "next", "--text", "--multiple", "--choice", "tests", "--no-wait"), 0, "next")
	resolved, err := w.allow(w.Get("next"), &pb.Answer{Choices: []string{"tests"}, Text: "then the zebra, with " + secret})
	require.NoError(t, err)
	assert.True(t, resolved.GetNoteMasked())
	w.Kill()
	w.Start()
	waiting := w.ctl("wait", "next")
	ends(t, waiting, 0, "")
	assert.Regexp(t, `^tests\nthen the zebra, with \S*\*\*\*\n$`, waiting.Stdout())
	assert.Contains(t, w.MustCtl("audit", "export"), "tests, then the zebra")
	assert.Contains(t, w.MustCtl("history", "--grep", "ZEBRA"), "next")
	w.assertNotStored(secret)
}

func TestARouteMatchesQuestionsByKindAndDirectory(t *testing.T) {
	w := start(t, "")
	w.Reload("routes: [{match: {kinds: [question], under: [" + w.dir + "]}, reviewers: [], durable: true}, {reviewers: []}]")
	w.ctl("ask", "Ship it?")
	assert.True(t, w.AwaitPending(1)[0].GetDurable())
	assert.False(t, w.Open(sdk.Question("And from elsewhere?")).GetDurable())
	assert.False(t, w.Open(sdk.Command(w.dir, "deploy")).GetDurable())
}

func TestAGatewayClientCanOnlyDenyAQuestionThatNeedsAnAnswer(t *testing.T) {
	w := start(t, "")
	client := w.StartEdge().Operator("admin")
	choice, plain := w.Open(sdk.Question("Which region?", "eu", "us")), w.Open(sdk.Question("Ship it?"))
	verdict := func(approval *pb.Approval, decision string) map[string]any {
		return map[string]any{"id": approval.GetId(), "kind": "plugin", "decision": decision}
	}
	shown := client.Must("approval.get", map[string]any{"id": choice.GetId()})
	assert.Equal(t, "plugin", shown.Str("approval.presentation.kind"))
	assert.Equal(t, "deny", shown.Str("approval.presentation.allowedDecisions.0"))
	assert.Equal(t, choice.GetId(), client.Must("plugin.approval.list", map[string]any{}).Str("0.id"))

	client.Fails("approval.resolve", verdict(choice, "allow-once"))
	client.Fails("plugin.approval.resolve", map[string]any{"id": choice.GetId(), "decision": "allow-once"})
	require.Equal(t, pb.Status_STATUS_PENDING, w.Get(choice.GetId()).GetStatus())
	client.Must("approval.resolve", verdict(choice, "deny"))
	assert.Equal(t, pb.Reason_REASON_USER, w.Get(choice.GetId()).GetOutcome().GetReason())
	client.Must("approval.resolve", verdict(plain, "allow-once"))
	assert.Equal(t, pb.Status_STATUS_ALLOWED, w.Get(plain.GetId()).GetStatus())
}
