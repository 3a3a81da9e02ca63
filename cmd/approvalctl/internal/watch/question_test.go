package watch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func deskWithQuestion(text bool, files ...*pb.AttachmentPresentation) *desk {
	d := newDesk()
	d.apply(sdk.Update{Event: &pb.ApprovalEvent{Approval: &pb.Approval{
		Id: "q1", Status: pb.Status_STATUS_PENDING,
		Presentation: &pb.Presentation{
			Decisions: []pb.Decision{pb.Decision_DECISION_ALLOW_ONCE}, Attachments: files,
			Kind: &pb.Presentation_Question{Question: &pb.QuestionPresentation{
				Title: "Which store?", FreeText: text, Choices: []*pb.Choice{{Label: "Postgres"}, {Label: "SQLite"}},
			}},
		},
	}}}, d.now)
	d.rest()
	return d
}

func (d *desk) strike(names ...string) {
	for _, name := range names {
		d.press(key{name: name, at: d.now})
	}
	d.rest()
}

func TestAQuestionIsAnsweredWithAChoiceOnOffer(t *testing.T) {
	d := deskWithQuestion(false)
	assert.Contains(t, d.screen(), "2. SQLite")
	d.strike("a")
	d.strike("7", "enter")
	assert.Empty(t, d.sent)
	assert.Contains(t, d.screen(), "Nothing was sent")

	d.strike("backspace", "2", "enter")
	require.Len(t, d.sent, 1)
	assert.Equal(t, []uint32{1}, d.sent[0].GetAnswer().GetChoiceIndexes())
}

func TestACommandInTheWrongWindowAnswersNoQuestion(t *testing.T) {
	d := deskWithQuestion(true)
	d.strike("a", "p", "t", "enter")
	d.strike("a", "w", "k", "enter")
	assert.Empty(t, d.sent)
}

func TestAnAttachmentMustBeReadWholeBeforeAnAnswer(t *testing.T) {
	d := deskWithQuestion(false, &pb.AttachmentPresentation{Name: "plan", Text: true, Preview: "first", Truncated: true})
	d.strike("a")
	d.strike("1", "enter")
	assert.Empty(t, d.sent)
}

func TestTheChoicesStayInSightWhileTheAnswerIsTyped(t *testing.T) {
	d := deskWithQuestion(false, &pb.AttachmentPresentation{Name: "plan", Text: true, Preview: strings.Repeat("step\n", 50)})
	d.strike("G")
	d.strike("a")
	assert.Contains(t, d.screen(), "2. SQLite")
}

func TestANoticeIsShownWithoutMovingTheRequest(t *testing.T) {
	d := deskWithQuestion(false)
	before := d.shown
	d.apply(sdk.Update{Notice: &pb.Notice{RequesterName: "ci", Text: "build\nis green"}}, d.now)
	assert.Contains(t, d.screen(), "from ci: build is green")
	assert.Equal(t, before, d.shown)
}
