package cards

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// A worker that knows nothing of answers or attachments shows just these buttons.
func TestACardOffersAllowOnlyIfThatIsAWholeAnswerToTheWholeRequest(t *testing.T) {
	for name, c := range map[string]struct {
		question *pb.QuestionPresentation
		cut      bool
		buttons  []string
	}{
		"yes or no":        {&pb.QuestionPresentation{}, false, []string{"Allow once", "Deny"}},
		"choices":          {&pb.QuestionPresentation{Choices: []*pb.Choice{{Label: "a"}}}, false, []string{"Deny"}},
		"text":             {&pb.QuestionPresentation{FreeText: true}, false, []string{"Deny"}},
		"a cut attachment": {&pb.QuestionPresentation{}, true, []string{"Deny"}},
	} {
		card := Full(&pb.Approval{Status: pb.Status_STATUS_PENDING, Presentation: &pb.Presentation{
			Kind:        &pb.Presentation_Question{Question: c.question},
			Decisions:   []pb.Decision{pb.Decision_DECISION_ALLOW_ONCE, pb.Decision_DECISION_DENY},
			Attachments: []*pb.AttachmentPresentation{{Name: "plan", Text: true, Preview: "first", Truncated: c.cut}},
		}}, "ref", "en")
		var labels []string
		for _, button := range card.GetButtons() {
			labels = append(labels, button.GetLabel())
		}
		assert.Equal(t, c.buttons, labels, name)
	}
}
