package view

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// WithAttachments returns a copy of the approval in which every attachment has its whole text.
func WithAttachments(ctx context.Context, client *sdk.Client, approval *approvaldv1.Approval) (*approvaldv1.Approval, error) {
	whole := proto.CloneOf(approval)
	for i, file := range whole.GetPresentation().GetAttachments() {
		if !file.GetTruncated() {
			continue
		}
		text, err := client.ReadAttachment(ctx, approval.GetId(), i)
		if err != nil {
			return nil, fmt.Errorf("read the attachment %s: %w", file.GetName(), err)
		}
		file.Preview, file.Truncated = text, false
	}
	return whole, nil
}

// Takes says what a question accepts as its answer.
func Takes(question *approvaldv1.QuestionPresentation) string {
	if len(question.GetChoices()) == 0 {
		return "your own words"
	}
	takes := "one of the choices"
	if question.GetMultiple() {
		takes = "one or more of the choices"
	}
	if question.GetFreeText() {
		takes += ", or your own words"
	}
	return takes
}

// Row is Summary for a list: with the answer, and with the requester's claim about itself.
func Row(approval *approvaldv1.Approval) string {
	row := Summary(approval)
	if answer := approval.GetOutcome().GetAnswer(); answer != nil {
		row += " → " + oneLine(words.Answer(answer, ", "))
	}
	return row + claim(approval.GetPresentation().GetContext())
}

// Notice gives a notice on one line.
func Notice(notice *approvaldv1.Notice) string {
	return "from " + notice.GetRequesterName() + claim(notice.GetContext()) + ": " + oneLine(notice.GetText())
}

func claim(said *approvaldv1.RequesterContext) string {
	if origin := chattext.Origin(said); origin != "" {
		return "  [says it is " + origin + "]"
	}
	return ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (s *Sheet) question(question *approvaldv1.QuestionPresentation) {
	s.Add("Question", cli.Line{cli.Bold(question.GetTitle())})
	s.readable("Detail", question.GetDetail())
	s.Text("Its link", question.GetLink())
}

// choices come last, so that they are on the screen once the request has been read.
func (s *Sheet) choices(question *approvaldv1.QuestionPresentation) {
	var lines []cli.Line
	for i, marker := range chattext.Markers(question) {
		choice := question.GetChoices()[i]
		lines = append(lines, cli.Line{cli.Cyan(marker + ". "), cli.Bold(choice.GetLabel())})
		if choice.GetDescription() != "" {
			lines = append(lines, cli.Line{cli.Dim("   " + oneLine(choice.GetDescription()))})
		}
	}
	s.Add("Choices", lines...)
}

func (s *Sheet) attachments(files []*approvaldv1.AttachmentPresentation) {
	for _, file := range files {
		label := "Attachment"
		if file.GetScript() {
			label = "Script"
		}
		s.Add(label, cli.Line{cli.Bold(file.GetName()), cli.Plain(fmt.Sprintf(" (%d bytes)", file.GetSize()))})
		s.Text("  SHA-256", file.GetSha256())
		s.readable("  Text", file.GetPreview())
		if file.GetTruncated() {
			s.Add("  Cut", cli.Line{cli.Yellow("This is only its start.")})
		}
	}
}
