package conversation

import (
	"strings"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func (t *turn) press(press *pb.HandlePressRequest) answer {
	if command, ok := strings.CutPrefix(press.GetData(), chatcard.CommandPrefix); ok && t.isCommand(command) && !t.IsAnswer(command) {
		t.hear(&pb.HandleMessageRequest{Text: command})
		return t.answer(handled, chattext.CommandRun)
	}
	if picked, ok := chatcard.ReadChoice(press.GetData()); ok {
		return t.pressChoice(press, picked)
	}
	if pressed, ok := chatcard.ReadAnswer(press.GetData()); ok {
		return t.pressAnswer(press, pressed)
	}
	pressed, ok := chatcard.ReadDecision(press.GetData())
	if !ok {
		return t.answer(invalid, chattext.InvalidButton)
	}
	found, err := t.findPressed(press, pressed.Target)
	if err != nil {
		return t.explain(err, chattext.InvalidButton)
	}
	approval := found.GetCard().GetApproval()
	if !pressed.Is(approval) || !offers(approval, pressed.Decision) {
		return t.answer(invalid, chattext.InvalidButton)
	}
	t.adopt(press, found)
	if press.GetAnswer() != "" {
		return t.typeAnswer(found, strings.TrimSpace(press.GetAnswer()))
	}
	return t.resolve(found, pressed.Decision, press.GetNote())
}

func (t *turn) findPressed(press *pb.HandlePressRequest, target string) (*pb.GetCardResponse, error) {
	return t.find(&pb.GetCardRequest{Id: target, MessageKey: press.GetReceipt().GetMessageKey()})
}

// adopt has a pressed card finalized even if its receipt was lost. The answer counts whether or not that works.
func (t *turn) adopt(press *pb.HandlePressRequest, found *pb.GetCardResponse) {
	if press.GetReceipt().GetMessageKey() == "" || found.GetTracked() {
		return
	}
	id := found.GetCard().GetApproval().GetId()
	_, err := t.chats.AdoptCard(t.ctx, t.caller, &pb.AdoptCardRequest{Sender: t.sender(), ApprovalId: id, Chat: t.chat, Receipt: press.GetReceipt()})
	if err != nil {
		t.log.Warn("could not record a card", zap.String("approval", id), zap.Error(err))
	}
}
