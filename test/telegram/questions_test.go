package telegram_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/faketelegram"
)

func (r *rig) question(action *pb.Action) *pb.Approval {
	resp, err := r.Client("agent").Approvals().RequestApproval(r.t.Context(), &pb.RequestApprovalRequest{Action: action})
	require.NoError(r.t, err)
	return resp.GetApproval()
}

func TestALongPlanComesWholeAsAFile(t *testing.T) {
	r := start(t, config(toAna))
	defer r.finish()
	action := sdk.Question("Ship it?", "Now", "Deny")
	action.Attachments = []*pb.Attachment{{Name: "plan.txt", Content: []byte(strings.Repeat("add a bucket\n", 20_000) + "drop the database")}}
	asked := r.question(action)

	card := cardOf(r.ana.Chat, asked)
	file := r.ana.Chat.WaitUntil("the file", func(m faketelegram.Message) bool { return m.Document != nil })
	assert.True(t, strings.Contains(file.Document.Content, "drop the database"))
	r.ana.Press(card, "1. Now").Answer()
	assert.Contains(t, card.WaitRetired().Text, "Answer: Now")
}

func TestABareChoiceAnswersTheOnlyQuestionInChinese(t *testing.T) {
	r := start(t, config(toAna), "APPROVALD_CHANNEL_LANGUAGE=zh")
	action := sdk.Question("用哪个数据库？", "PostgreSQL", "SQLite")
	action.GetQuestion().FreeText = true
	asked := r.question(action)
	card := r.ana.Chat.WaitUntil("the card", faketelegram.Message.Live)
	assert.Contains(t, card.Text, "有问题等你回答")
	// Telegram dates a message to the second, and only one that is surely later than the question counts.
	time.Sleep(time.Until(asked.GetCreateTime().AsTime().Truncate(time.Second).Add(time.Second)))

	assert.Contains(t, r.ana.Send("在吗").WaitReply().Text, "本次操作无效")
	assert.Contains(t, r.ana.Send("postgresql").WaitReply().Text, "已回答")
	assert.Contains(t, card.WaitRetired().Text, "回答: PostgreSQL")
}
