package channel

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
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

func choicesFor(worker Worker, request *pb.Card) Card {
	in := inbox{&runtime{worker: worker, choiceKey: "key"}}
	return in.choicesCard(request, optionsOf(request.GetApproval(), string(worker.Language)))
}

func TestAllowAlwaysStaysThePlainAnswerUnlessAWorkerOptsIn(t *testing.T) {
	plain, ok := decodeCallback(Worker{}.NewCard(suggesting("j1")).Buttons[0].Data)
	require.True(t, ok)
	assert.Equal(t, allowAlways, plain.decision)
	assert.Equal(t, ChoiceMenu, Worker{GrantChoices: true}.NewCard(suggesting("j1")).Buttons[0].Choice)
}

func TestChoicesFitTheSmallestCallbackWithTheLongestID(t *testing.T) {
	worker, request := Worker{GrantChoices: true, CallbackBytes: minCallbackBytes}, suggesting(strings.Repeat("x", 128))
	buttons := slices.Concat(choicesFor(worker, request).Buttons, worker.NewCard(request).Buttons)
	require.Len(t, buttons, 4)
	for _, button := range buttons {
		picked, ok := decodePick(button.Data)
		require.True(t, ok)
		assert.Equal(t, request.GetResolutionRef(), picked.target)
		assert.LessOrEqual(t, len(button.Data), minCallbackBytes)
	}
}

func TestChoicesThatAreCutGiveNoCodeAway(t *testing.T) {
	whole := choicesFor(Worker{}, suggesting("j1"))
	require.Contains(t, whole.Text(), "/approve j1 project-")
	cut := whole.Fit(func(c Card) bool { return !strings.Contains(c.Text(), "for the project") })
	assert.Empty(t, cut.Buttons)
	assert.NotContains(t, cut.Text(), "project-")
}

func TestChoicesAndGrantsReadInChinese(t *testing.T) {
	worker := Worker{Language: Chinese}
	assert.Contains(t, choicesFor(worker, suggesting("j1")).Text(),
		"本会话: 允许 dev 无需审批即可在项目 /srv/shop 及其子目录中运行以“go test”开头的命令、运行以“go vet”开头的命令，仅限发起请求的会话")
	list := worker.grantsCard(&pb.ListGrantsResponse{Grants: []*pb.Grant{
		{Id: "g1", Kind: pb.Kind_KIND_EXEC, RequesterName: "dev", Subject: "make", Cwd: "/srv"},
		{Id: "g2", Kind: pb.Kind_KIND_PLUGIN, RequesterName: "dev", Subject: "edits in this project", Cwd: "/srv", Terms: &pb.GrantTerms{Suggested: true}},
	}}).Text()
	assert.Contains(t, list, "在 /srv 中原样运行“make”，适用于所有会话")
	assert.Contains(t, list, "在项目 /srv 及其子目录中编辑文件")
}
