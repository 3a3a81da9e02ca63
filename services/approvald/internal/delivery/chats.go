package delivery

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/cards"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	maxChatIDBytes = 256
	cardsPerResend = 5
	// maxCardsPerChat bounds the rows, and the edits, that one approval can come to in one chat.
	maxCardsPerChat = 50
)

var errTooManyCards = fault.New(fault.LimitReached, "that chat has too many cards for one approval", "Use one of them.").With("limit", "cards")

// Chats answers what people do in chats: they press a card, ask for their cards again, or redeem an invite.
type Chats struct {
	outbox    *Outbox
	approvals *lifecycle.Service
	people    *identity.People
}

// NewChats takes the lifecycle that the outbox is a courier of.
func NewChats(outbox *Outbox, approvals *lifecycle.Service, people *identity.People) *Chats {
	return &Chats{outbox: outbox, approvals: approvals, people: people}
}

// GetCard reads an approval for a person in a chat.
func (c *Chats) GetCard(ctx context.Context, caller *access.Caller, req *pb.GetCardRequest) (*pb.GetCardResponse, error) {
	reader := c.outbox.Ledger.Reader(ctx)
	id, err := store.IDOfRef(reader, req.GetId())
	if err != nil {
		return nil, err
	}
	message, err := store.DeliveryByMessage(reader, caller.Channel, req.GetMessageKey())
	switch {
	case err != nil:
		return nil, err
	case message != nil && id == "":
		id = message.ApprovalID
	case message != nil && id != message.ApprovalID:
		id = "" // not found, and a stranger is still told that they are one
	}
	got, err := c.approvals.Get(ctx, caller, &pb.GetApprovalRequest{Id: id, MatchPrefix: req.GetMatchPrefix(), Sender: req.GetSender()})
	if err != nil {
		return nil, err
	}
	snapshot := got.GetApproval()
	partial, err := onlyPartial(reader, snapshot.GetId(), caller.Channel, req.GetSender().GetSenderId())
	if err != nil {
		return nil, err
	}
	// A worker may report such a card as whole, having shown all that it was given.
	posted, err := withAttachments(reader, snapshot)
	if err != nil {
		return nil, err
	}
	return &pb.GetCardResponse{
		Card:    cards.Full(snapshot, approval.ResolutionRef(snapshot.GetKind(), snapshot.GetId()), req.GetLanguage()),
		Tracked: message != nil && message.State != failed,
		Partial: partial || chattext.ShowsOnlyStart(posted.GetPresentation()),
	}, nil
}

// onlyPartial reports whether a person has been sent cards, privately or in shared chats, and none with the whole request.
func onlyPartial(q ledger.Querier, approvalID, channel, senderID string) (bool, error) {
	all, err := store.Deliveries(q, approvalID)
	seen := slices.DeleteFunc(all, func(d *delivery) bool { return d.Sent == 0 || d.Channel != channel || !d.Shared && d.Chat != senderID })
	return len(seen) > 0 && !slices.ContainsFunc(seen, func(d *delivery) bool { return !d.Partial }), err
}

// AdoptCard records a pressed card whose receipt was lost, or tries again to finalize one that was given up on.
func (c *Chats) AdoptCard(ctx context.Context, caller *access.Caller, req *pb.AdoptCardRequest) (*pb.AdoptCardResponse, error) {
	if err := checkReceipt(req.GetReceipt()); err != nil {
		return nil, err
	}
	if req.GetReceipt().GetMessageKey() == "" {
		return nil, fault.Invalid("receipt.message_key is required")
	}
	if err := checkChatID("chat.id", req.GetChat().GetId()); err != nil {
		return nil, err
	}
	if _, err := c.approvals.Get(ctx, caller, &pb.GetApprovalRequest{Id: req.GetApprovalId(), Sender: req.GetSender()}); err != nil {
		return nil, err
	}
	return &pb.AdoptCardResponse{}, c.outbox.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		known, err := store.DeliveryByMessage(tx, caller.Channel, req.GetReceipt().GetMessageKey())
		switch {
		case err != nil:
			return err
		case known != nil && known.State == failed:
			moveTo(known, toFinalize)
			return c.outbox.save(tx, known)
		case known != nil:
			return nil
		}
		others, err := store.DeliveriesInChat(tx, req.GetApprovalId(), caller.Channel, req.GetChat().GetId())
		if err != nil {
			return err
		}
		if len(others) >= maxCardsPerChat {
			return errTooManyCards
		}
		return c.outbox.recordCard(tx, newDelivery(tx.Reading, req.GetApprovalId(), caller.Channel, req.GetChat()), req.GetReceipt())
	})
}

// ResendCards queues new cards for a person's oldest pending approvals.
func (c *Chats) ResendCards(caller *access.Caller, req *pb.ResendCardsRequest) (*pb.ResendCardsResponse, error) {
	page, err := c.approvals.List(caller, &pb.ListApprovalsRequest{Sender: req.GetSender(), PageSize: cardsPerResend})
	if err != nil {
		return nil, err
	}
	resp := &pb.ResendCardsResponse{Chat: &pb.Chat{Id: req.GetSender().GetSenderId()}, More: page.GetNextPageToken() != ""}
	if asked := req.GetChat().GetId(); slices.Contains(c.outbox.Config().Channels[caller.Channel].Chats, asked) {
		resp.Chat = &pb.Chat{Id: asked, Shared: true}
	}
	return resp, c.outbox.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		var refusal error
		for _, snapshot := range page.GetApprovals() {
			switch queued, err := c.resend(tx, snapshot.GetId(), caller.Channel, resp.GetChat()); {
			case fault.ReasonOf(err) == fault.LimitReached:
				refusal = err
			case err != nil:
				return err
			case queued:
				resp.Queued++
			}
		}
		if resp.GetQueued() > 0 {
			return nil
		}
		return refusal
	})
}

// resend reports whether a card is on its way.
func (c *Chats) resend(tx *ledger.Tx, approvalID, channel string, chat *pb.Chat) (bool, error) {
	if pending, err := store.AwaitsAnswer(tx, approvalID); !pending {
		return false, err
	}
	others, err := store.DeliveriesInChat(tx, approvalID, channel, chat.GetId())
	if err != nil {
		return false, err
	}
	if waiting := slices.IndexFunc(others, func(d *delivery) bool { return d.State == toPost }); waiting >= 0 {
		// The person has just written, so whatever kept the card back may have passed.
		others[waiting].Due = min(others[waiting].Due, tx.Clock)
		c.outbox.pool(channel).askAgain(others[waiting])
		return true, c.outbox.save(tx, others[waiting])
	}
	if len(others) >= maxCardsPerChat {
		return false, errTooManyCards
	}
	return true, c.outbox.save(tx, newDelivery(tx.Reading, approvalID, channel, chat))
}

// RedeemChatInvite enrols the sender. Wrong codes count against that account.
func (c *Chats) RedeemChatInvite(caller *access.Caller, req *pb.RedeemChatInviteRequest) (*pb.RedeemChatInviteResponse, error) {
	account := access.Identity{Channel: caller.Channel, ID: req.GetSender().GetSenderId()}
	if err := checkChatID("sender.sender_id", account.ID); err != nil {
		return nil, err
	}
	if len(req.GetCode()) > maxChatIDBytes {
		return nil, fault.Oversized("code", maxChatIDBytes, "bytes")
	}
	if err := c.outbox.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		_, err := c.people.Redeem(tx, req.GetCode(), account, "chat "+account.Channel+" "+account.ID)
		return err
	}); err != nil {
		return nil, err
	}
	// Not the invite's name: if the configuration lists this account, that wins.
	reviewer := c.outbox.Reviewers.ReviewerOf(account)
	c.outbox.Log.Info("chat account enrolled", zap.String("channel", account.Channel), zap.String("sender", account.ID), zap.String("reviewer", reviewer))
	return &pb.RedeemChatInviteResponse{Reviewer: reviewer}, nil
}

func checkChatID(field, id string) error {
	if id == "" || len(id) > maxChatIDBytes || sanitize.HasHidden(id) {
		return fault.Invalid("%s must be 1 to %d bytes of plain text", field, maxChatIDBytes)
	}
	return nil
}
