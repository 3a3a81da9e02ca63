package conversation

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/chatcard"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

func suggesting(id string) *pb.Card {
	return &pb.Card{
		ResolutionRef: strings.Repeat("r", 43),
		Approval: &pb.Approval{Id: id, Kind: pb.Kind_KIND_EXEC, CreateTime: timestamppb.Now(), Presentation: &pb.Presentation{
			RequesterName: "dev",
			GrantOffer: &pb.GrantOffer{Project: "/srv/shop", Suggestion: &pb.Suggestion{
				Subjects: []string{"go test", "go vet"}, SessionSummary: "for the session", ProjectSummary: "for the project",
			}},
		}},
		Buttons: []*pb.CardButton{{Action: &pb.CardButton_Approval{Approval: &pb.ApprovalAction{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: allowAlways}}}},
	}
}

func turnOf(channel, language string, traits *pb.WorkerTraits) *turn {
	return &turn{Service: &Service{choiceKey: "key"}, Format: chatcard.Format{Language: language, Traits: traits}, caller: &access.Caller{Channel: channel}}
}

func TestAllowAlwaysStaysThePlainAnswerUnlessAWorkerOptsIn(t *testing.T) {
	plain, ok := chatcard.ReadDecision(chatcard.Format{}.Fit(suggesting("j1")).GetButtons()[0].GetData())
	require.True(t, ok)
	assert.Equal(t, allowAlways, plain.Decision)
	menu := chatcard.Format{Traits: &pb.WorkerTraits{GrantChoices: true}}.Fit(suggesting("j1")).GetButtons()[0]
	assert.Equal(t, chatcard.Menu, menu.GetGrantChoice())
}

func TestChoicesFitTheSmallestCallbackWithTheLongestID(t *testing.T) {
	turn, request := turnOf("acme", "en", &pb.WorkerTraits{GrantChoices: true, CallbackBytes: 60}), suggesting(strings.Repeat("x", 128))
	buttons := slices.Concat(turn.choicesCard(request).GetButtons(), turn.Fit(request).GetButtons())
	require.Len(t, buttons, 4)
	for _, button := range buttons {
		picked, ok := chatcard.ReadChoice(button.GetData())
		require.True(t, ok)
		assert.Equal(t, request.GetResolutionRef(), picked.Target)
		assert.LessOrEqual(t, len(button.GetData()), 60)
	}
}

func TestChoicesThatAreCutGiveNoCodeAway(t *testing.T) {
	turn, request := turnOf("acme", "en", nil), suggesting("j1")
	request.GetApproval().GetPresentation().GetGrantOffer().GetSuggestion().ProjectSummary = strings.Repeat("long ", 200)
	whole := turn.Finish(turn.choicesCard(request))
	require.Contains(t, whole.GetFallbackText(), "/approve j1 project-")
	require.NotNil(t, whole.GetShortForm())
	assert.Empty(t, whole.GetShortForm().GetButtons())
	assert.NotContains(t, whole.GetShortForm().GetFallbackText(), "project-")
}

func TestACodeHoldsOnlyWhereAndWhileItsWordsWereShown(t *testing.T) {
	approval := suggesting("j1").GetApproval()
	offered := optionsOf(approval, "en")[0]
	code := turnOf("acme", "en", nil).codeOf(approval, offered)
	assert.NotEqual(t, code, turnOf("acme/ops", "en", nil).codeOf(approval, offered))
	offered.words += " and more"
	assert.NotEqual(t, code, turnOf("acme", "en", nil).codeOf(approval, offered))
}

func TestChoicesAndGrantsReadInChinese(t *testing.T) {
	turn := turnOf("acme", "zh", nil)
	assert.Contains(t, chatcard.PlainText(turn.choicesCard(suggesting("j1"))),
		"本会话: 允许 dev 无需审批即可在项目 /srv/shop 及其子目录中运行以“go test”开头的命令、运行以“go vet”开头的命令，仅限发起请求的会话")
	list := chatcard.PlainText(turn.grantsCard(&pb.ListGrantsResponse{Grants: []*pb.Grant{
		{Id: "g1", Kind: pb.Kind_KIND_EXEC, RequesterName: "dev", Subject: "make", Cwd: "/srv"},
		{Id: "g2", Kind: pb.Kind_KIND_PLUGIN, RequesterName: "dev", Subject: "edits in this project", Cwd: "/srv", Terms: &pb.GrantTerms{Suggested: true}},
	}}))
	assert.Contains(t, list, "在 /srv 中原样运行“make”，适用于所有会话")
	assert.Contains(t, list, "在项目 /srv 及其子目录中编辑文件")
}
