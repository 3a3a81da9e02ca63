package delivery

import (
	"context"
	"slices"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/cards"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	maxChatIDBytes = 256
	cardsPerResend = 5
	// maxCardsPerChat bounds the rows, and the edits, that one approval can come to in one chat.
	maxCardsPerChat = 50
)

var errTooManyCards = fault.New(fault.LimitReached, "that chat has too many cards for one approval", "Use one of them.").With("limit", "cards")

// GetCard reads an approval for a person in a chat.
func (s *Service) GetCard(ctx context.Context, req *pb.GetCardRequest) (*pb.GetCardResponse, error) {
	caller, reader := access.FromContext(ctx), s.Ledger.Reader(ctx)
	id, err := store.IDOfRef(reader, req.GetId())
	if err != nil {
		return nil, err
	}
	message, err := byMessage(reader, caller.Channel, req.GetMessageKey())
	switch {
	case err != nil:
		return nil, err
	case message != nil && id == "":
		id = message.approvalID
	case message != nil && id != message.approvalID:
		id = "" // not found, and a stranger is still told that they are one
	}
	got, err := s.Approvals.Get(ctx, caller, &pb.GetApprovalRequest{Id: id, MatchPrefix: req.GetMatchPrefix(), Sender: req.GetSender()})
	if err != nil {
		return nil, err
	}
	snapshot := got.GetApproval()
	partial, err := onlyPartial(reader, snapshot.GetId(), caller.Channel, req.GetSender().GetSenderId())
	if err != nil {
		return nil, err
	}
	return &pb.GetCardResponse{
		Card:    cards.Full(snapshot, approval.ResolutionRef(snapshot.GetKind(), snapshot.GetId()), req.GetLanguage()),
		Tracked: message != nil && message.state != failed,
		Partial: partial,
	}, nil
}

// AdoptCard records a pressed card whose receipt was lost, or tries again to finalize one that was given up on.
func (s *Service) AdoptCard(ctx context.Context, req *pb.AdoptCardRequest) (*pb.AdoptCardResponse, error) {
	if err := checkReceipt(req.GetReceipt()); err != nil {
		return nil, err
	}
	if req.GetReceipt().GetMessageKey() == "" {
		return nil, fault.Invalid("receipt.message_key is required")
	}
	if err := checkChatID("chat.id", req.GetChat().GetId()); err != nil {
		return nil, err
	}
	caller := access.FromContext(ctx)
	if _, err := s.Approvals.Get(ctx, caller, &pb.GetApprovalRequest{Id: req.GetApprovalId(), Sender: req.GetSender()}); err != nil {
		return nil, err
	}
	return &pb.AdoptCardResponse{}, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		known, err := byMessage(tx, caller.Channel, req.GetReceipt().GetMessageKey())
		switch {
		case err != nil:
			return err
		case known != nil && known.state == failed:
			known.moveTo(toFinalize)
			return s.save(tx, known)
		case known != nil:
			return nil
		}
		others, err := inChat(tx, req.GetApprovalId(), caller.Channel, req.GetChat().GetId())
		if err != nil {
			return err
		}
		if len(others) >= maxCardsPerChat {
			return errTooManyCards
		}
		return s.recordCard(tx, newDelivery(tx.Clock, req.GetApprovalId(), caller.Channel, req.GetChat()), req.GetReceipt())
	})
}

// ResendCards queues new cards for a person's oldest pending approvals.
func (s *Service) ResendCards(ctx context.Context, req *pb.ResendCardsRequest) (*pb.ResendCardsResponse, error) {
	caller := access.FromContext(ctx)
	page, err := s.Approvals.List(caller, &pb.ListApprovalsRequest{Sender: req.GetSender(), PageSize: cardsPerResend})
	if err != nil {
		return nil, err
	}
	resp := &pb.ResendCardsResponse{Chat: &pb.Chat{Id: req.GetSender().GetSenderId()}, More: page.GetNextPageToken() != ""}
	if asked := req.GetChat().GetId(); slices.Contains(s.Config().Channels[caller.Channel].Chats, asked) {
		resp.Chat = &pb.Chat{Id: asked, Shared: true}
	}
	return resp, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		var refusal error
		for _, snapshot := range page.GetApprovals() {
			switch queued, err := s.resend(tx, snapshot.GetId(), caller.Channel, resp.GetChat()); {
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
func (s *Service) resend(tx *ledger.Tx, approvalID, channel string, chat *pb.Chat) (bool, error) {
	if pending, err := isPending(tx, approvalID); !pending {
		return false, err
	}
	others, err := inChat(tx, approvalID, channel, chat.GetId())
	if err != nil {
		return false, err
	}
	if waiting := slices.IndexFunc(others, func(d *delivery) bool { return d.state == toPost }); waiting >= 0 {
		// The person has just written, so whatever kept the card back may have passed.
		others[waiting].due = min(others[waiting].due, tx.Clock)
		s.pool(channel).askAgain(others[waiting])
		return true, s.save(tx, others[waiting])
	}
	if len(others) >= maxCardsPerChat {
		return false, errTooManyCards
	}
	return true, s.save(tx, newDelivery(tx.Clock, approvalID, channel, chat))
}

// RedeemChatInvite enrols the sender. Wrong codes count against that account.
func (s *Service) RedeemChatInvite(ctx context.Context, req *pb.RedeemChatInviteRequest) (*pb.RedeemChatInviteResponse, error) {
	caller := access.FromContext(ctx)
	account := access.Identity{Channel: caller.Channel, ID: req.GetSender().GetSenderId()}
	if err := checkChatID("sender.sender_id", account.ID); err != nil {
		return nil, err
	}
	if len(req.GetCode()) > maxChatIDBytes {
		return nil, fault.Oversized("code", maxChatIDBytes, "bytes")
	}
	if err := s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		_, err := s.People.Redeem(tx, req.GetCode(), account, "chat "+account.Channel+" "+account.ID)
		return err
	}); err != nil {
		return nil, err
	}
	// Not the invite's name: if the configuration lists this account, that wins.
	reviewer := s.Reviewers.ReviewerOf(account)
	s.Log.Info("chat account enrolled", zap.String("channel", account.Channel), zap.String("sender", account.ID), zap.String("reviewer", reviewer))
	return &pb.RedeemChatInviteResponse{Reviewer: reviewer}, nil
}

func checkChatID(field, id string) error {
	if id == "" || len(id) > maxChatIDBytes || sanitize.HasHidden(id) {
		return fault.Invalid("%s must be 1 to %d bytes of plain text", field, maxChatIDBytes)
	}
	return nil
}
