package cards

import (
	"fmt"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Notice returns the message for something that needs no answer.
func Notice(notice *pb.Notice, language string) *pb.Card {
	title := chattext.NoticeTitle.In(language)
	b := builder{language: language, card: &pb.Card{Notice: notice, Title: title, Summary: title}}
	b.readable(b.block, chattext.Phrase{}, notice.GetText())
	b.literal(chattext.Sender, notice.GetRequesterName())
	if notice.GetAgentId() != notice.GetRequesterName() {
		b.literal(chattext.Agent, notice.GetAgentId())
	}
	b.claims(notice.GetContext())
	return b.finish()
}

func (b builder) question(question *pb.QuestionPresentation) {
	b.literal(chattext.Question, question.GetTitle())
	b.readable(b.block, chattext.Detail, question.GetDetail())
	for i, marker := range chattext.Markers(question) {
		choice := question.GetChoices()[i]
		text := choice.GetLabel()
		if choice.GetDescription() != "" {
			text += " — " + choice.GetDescription()
		}
		b.literal(chattext.Verbatim(marker), text)
	}
	b.literal(chattext.RequestersLink, question.GetLink())
}

func (b builder) attachments(files []*pb.AttachmentPresentation) {
	for _, file := range files {
		label := chattext.Attachment
		if file.GetScript() {
			label = chattext.Script
		}
		b.literal(label, fmt.Sprintf("%s (%d B)", file.GetName(), file.GetSize()))
		if file.GetText() {
			b.readable(b.block, chattext.Phrase{}, file.GetPreview())
			continue
		}
		b.literal(chattext.Verbatim("SHA-256"), file.GetSha256())
		b.prose(chattext.Phrase{}, chattext.NotShown.In(b.language))
	}
}

// claims adds what the requester says about itself, which nothing has checked.
func (b builder) claims(claim *pb.RequesterContext) {
	b.literal(chattext.ClaimedOrigin, chattext.Origin(claim))
	b.readable(b.literal, chattext.ClaimedTask, claim.GetTask())
}
