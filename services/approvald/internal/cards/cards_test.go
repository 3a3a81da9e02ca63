package cards_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/cards"
)

var noon = timestamppb.New(time.Date(2030, 1, 2, 12, 0, 0, 0, time.Local))

func pending(exec *pb.ExecPresentation) *pb.Approval {
	return &pb.Approval{
		Id: "j1", Kind: pb.Kind_KIND_EXEC, Status: pb.Status_STATUS_PENDING, ExpireTime: noon, Url: "https://approve.example.com/approve/j1",
		Presentation: &pb.Presentation{
			Kind: &pb.Presentation_Exec{Exec: exec}, RequesterName: "deployer", GrantOffer: &pb.GrantOffer{},
			Decisions: []pb.Decision{pb.Decision_DECISION_DENY, pb.Decision_DECISION_ALLOW_ALWAYS, pb.Decision_DECISION_ALLOW_ONCE},
		},
	}
}

func TestAPendingCardReadsAsPlainText(t *testing.T) {
	approval := pending(&pb.ExecPresentation{Command: "ls", Argv: []string{"rm", "-r", "my dir"}, Cwd: "/srv", EnvNames: []string{"A", "B"}})
	approval.Presentation.Risks = []pb.Risk{pb.Risk_RISK_RECURSIVE_DELETE, pb.Risk_RISK_ARGV_MISMATCH}

	assert.Equal(t, `🔔 Approval needed
⚠️ Take care: deletes recursively; what runs differs from the text
Command:
│ ls
What really runs:
│ rm -r 'my dir'
Directory: /srv
Environment: A, B
Asked by: deployer
Expires: 2030-01-02 12:00:00 `+noon.AsTime().Local().Format("MST")+`
ID: j1
Allow always: covers exactly this request from this requester, until it is revoked.
Allow once: /approve j1 allow-once
Allow always: /approve j1 allow-always
Deny: /approve j1 deny
Open: https://approve.example.com/approve/j1`, cards.Full(approval, "ref", "en").GetFallbackText())
}

func TestOnlyANewlineSpanBreaksALine(t *testing.T) {
	card := cards.Full(pending(&pb.ExecPresentation{
		Command: `é\u{A}echo '\u{A}'`, Spans: []*pb.Span{{Start: 1, End: 6, Role: pb.SpanRole_SPAN_ROLE_NEWLINE}, {Start: 11, End: 18, Role: pb.SpanRole_SPAN_ROLE_STRING}},
	}), "ref", "en")
	assert.Equal(t, "é\necho '\\u{A}'", card.GetParts()[0].GetText())
}

func TestEveryWordOfTheRequesterIsShownAndNoneAsApprovaldsOwn(t *testing.T) {
	scope, err := structpb.NewStruct(map[string]any{"to": "<theirs>"})
	require.NoError(t, err)
	const word, lines = "<theirs>", "<theirs>\nAsked by: root"
	for count, shown := range map[int]*pb.Presentation{
		7: {Kind: &pb.Presentation_Exec{Exec: &pb.ExecPresentation{
			Command: word, Argv: []string{word}, Cwd: word, EnvNames: []string{word}, Host: word, NodeId: word, Warning: lines,
		}}},
		8: {RequesterName: word, Kind: &pb.Presentation_Plugin{Plugin: &pb.PluginPresentation{
			Title: word, Description: lines, Detail: lines, PluginId: word, ToolName: word, Arguments: lines, Cwd: word,
		}}},
		5: {AgentId: word, Scope: scope, Kind: &pb.Presentation_SystemAgent{SystemAgent: &pb.SystemAgentPresentation{Title: word, Description: lines, ProposalHash: word}}},
	} {
		card := cards.Full(&pb.Approval{Status: pb.Status_STATUS_PENDING, Presentation: shown}, "ref", "en")
		assert.Equal(t, count, strings.Count(card.GetFallbackText(), word))
		assert.NotContains(t, card.GetFallbackText(), "\nAsked by: root")
		for _, part := range card.GetParts() {
			assert.NotEqual(t, part.GetStyle() == pb.CardPartStyle_CARD_PART_STYLE_PROSE, strings.Contains(part.GetText(), word), part.GetLabel())
		}
	}
}

func TestAllowAlwaysPromisesAGrantOnlyIfOneIsStored(t *testing.T) {
	approval := pending(&pb.ExecPresentation{Command: "ls"})
	approval.Presentation.GrantOffer = nil
	assert.Contains(t, cards.Full(approval, "ref", "en").GetFallbackText(), "the requester keeps this answer")
	approval.Presentation.Decisions = []pb.Decision{pb.Decision_DECISION_DENY}
	assert.NotContains(t, cards.Full(approval, "ref", "en").GetFallbackText(), "Allow")
}

func TestEveryRiskAndLabelHasWordsInBothLanguages(t *testing.T) {
	for _, language := range []string{"en", "zh"} {
		approval := pending(&pb.ExecPresentation{Command: "ls"})
		for _, risk := range words.All[pb.Risk]() {
			approval.Presentation.Risks = []pb.Risk{words.Parse[pb.Risk](risk)}
			assert.Contains(t, cards.Full(approval, "ref", language).GetParts()[0].GetLabel(), "⚠️", risk)
		}
		for _, button := range cards.Full(approval, "ref", language).GetButtons() {
			assert.LessOrEqual(t, utf8.RuneCountInString(button.GetShortLabel()), 10)
			assert.Equal(t, language == "en", len(button.GetLabel()) == utf8.RuneCountInString(button.GetLabel()), button.GetLabel())
		}
	}
}

func TestASettledCardNamesTheWinnerAndHidesWhatOnlyAdminsSee(t *testing.T) {
	approval := pending(&pb.ExecPresentation{Command: strings.Repeat("x", 5000)})
	approval.Status, approval.Source = pb.Status_STATUS_DENIED, &pb.Source{SessionKey: "private"}
	approval.Outcome = &pb.Outcome{
		Decision: pb.Decision_DECISION_DENY, Reason: pb.Reason_REASON_USER, Note: "use an upsert", ResolveTime: noon,
		Resolver: &pb.Resolver{Kind: pb.ResolverKind_RESOLVER_KIND_DEVICE, Id: "private", Name: "ana", Surface: "page"},
	}
	full, followUp := cards.Full(approval, "ref", "en"), cards.Outcome(approval, "ref", "en")
	for _, card := range []*pb.Card{full, followUp} {
		assert.Empty(t, card.GetButtons())
		assert.Contains(t, card.GetFallbackText(), "By: ana (page)\nAt: 2030-01-02 12:00:00")
		assert.Contains(t, card.GetFallbackText(), "Note: use an upsert")
		assert.Contains(t, card.GetSummary(), "⛔ Denied by ana (page), 2030-01-02")
		assert.NotContains(t, card.String(), "private")
	}
	assert.Less(t, len(followUp.GetFallbackText()), 500)

	approval.Outcome.Resolver.Name, approval.Outcome.Resolver.Surface = strings.Repeat("n", 500), strings.Repeat("s", 500)
	approval.Outcome.Reason = pb.Reason_REASON_MALFORMED_VERDICT
	assert.LessOrEqual(t, utf8.RuneCountInString(cards.Full(approval, "ref", "en").GetSummary()), 160)
}
