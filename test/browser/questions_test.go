package browser_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

var claimed = &pb.RequesterContext{Program: "Claude Code", Project: "shop", Branch: "cart", SessionLabel: "3fa9", Task: "Make the <b>cart</b> survive a restart"}

func storeQuestion() *pb.Action {
	action := sdk.Question("Where should carts be kept?", "Postgres", "Redis")
	question := action.GetQuestion()
	question.Choices[0].Description = "Already runs, and is backed up every night."
	question.FreeText, question.Link, action.Context = true, "https://ci.example.com/runs/41", claimed
	return action
}

func TestAQuestionIsAnsweredWithAChoiceOrWords(t *testing.T) {
	s := newSite(t, siteOptions{})
	asked := s.ask(storeQuestion())
	b := s.reviewer("ana", s.pathOf(asked))
	b.awaitText("Claude Code · shop (cart) · 3fa9")
	assert.Contains(t, b.text("main"), "<b>cart</b>")
	assert.Equal(t, 1, b.count(`a[href="https://ci.example.com/runs/41"][rel~=noreferrer]`))
	b.click("Send answer")
	b.awaitText("Nothing was sent")

	b.fill(".own-words textarea", "in a cookie")
	b.click("Redis")
	b.inspect("question")
	b.click("Send answer")
	answer := s.awaitStatus(asked, pb.Status_STATUS_ALLOWED).GetAnswer()
	assert.Equal(t, []string{"Redis"}, answer.GetChoices())
	assert.Empty(t, answer.GetText(), "a choice takes the place of the words")
	b.awaitText("Answered")
	b.inspect("answered")

	several := storeQuestion()
	several.GetQuestion().Multiple = true
	asked = s.ask(several)
	b.open(s.pathOf(asked)).click("Redis")
	b.click("Postgres")
	b.fill(".own-words textarea", "and a cookie")
	b.click("Send answer")
	s.awaitStatus(asked, pb.Status_STATUS_ALLOWED)
	b.open("/history").awaitText("Postgres, Redis, and a cookie")
}

func TestStrayTypingAnswersNoQuestion(t *testing.T) {
	s := newSite(t, siteOptions{})
	asked := s.ask(storeQuestion())
	b := s.reviewer("ana", s.pathOf(asked))
	b.click("Redis")
	for _, typed := range []string{"a" + enter, "apt list" + enter, "d" + enter} {
		b.press(typed)
	}
	b.fill(".own-words textarea", "")
	b.press("git status" + enter)

	b.click("Postgres")
	b.click("Send answer")
	assert.Equal(t, []string{"Postgres"}, s.awaitStatus(asked, pb.Status_STATUS_ALLOWED).GetAnswer().GetChoices())
}

func TestALongAttachmentIsUnfoldedBeforeAnAllow(t *testing.T) {
	s := newSite(t, siteOptions{})
	action := sdk.Question("Ship it?")
	action.Attachments = []*pb.Attachment{
		{Name: "app.bin", Content: []byte{0, 1, 2, 0xff}},
		{Name: "plan.txt", Content: []byte(strings.Repeat("+ add a bucket in the second region\n", 40_000) + "- drop the database")},
	}
	asked := s.ask(action)
	b := s.reviewer("ana", s.pathOf(asked))
	b.awaitText(asked.GetPresentation().GetAttachments()[0].GetSha256())
	assert.Zero(t, b.count(".allow"))
	b.inspect("attachments")

	b.click("Read all of it")
	b.await(`$("main").textContent.includes("- drop the database")`)
	b.click("Allow once")
	s.awaitStatus(asked, pb.Status_STATUS_ALLOWED)
}

func TestANoticeAppearsInTheOpenInbox(t *testing.T) {
	s := newSite(t, siteOptions{})
	s.ask(storeQuestion())
	b := s.reviewer("ana", "/")
	b.awaitCount("article", 1)

	_, err := s.agent.Notify(t.Context(), &pb.NotifyRequest{Text: "Done: <i>12</i> tests pass", Context: claimed})
	require.NoError(t, err)

	b.awaitCount(".told", 1)
	assert.Contains(t, b.text(".told"), "Done: <i>12</i> tests pass")
	b.inspect("notice")
}
