package lifecycle

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// pieceBytes is how much of an attachment one row holds, and one call reads.
const pieceBytes = 1 << 20

var errNoSuchPiece = fault.Invalid("offset must be 0, or the next_offset of an earlier piece")

func storeAttachments(tx *ledger.Tx, id string, texts map[int]string) error {
	for index, text := range texts {
		for offset := 0; offset < len(text); {
			piece := &store.AttachmentPiece{ApprovalID: id, Index: index, Offset: offset, Text: action.Piece(text[offset:], pieceBytes)}
			offset += len(piece.Text)
			if offset < len(text) {
				piece.Next = offset
			}
			if err := store.InsertAttachmentPiece(tx, piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadAttachment returns a piece of an attachment's sanitized text to whoever may read its approval.
func (s *Service) ReadAttachment(ctx context.Context, caller *access.Caller, req *pb.ReadAttachmentRequest) (*pb.ReadAttachmentResponse, error) {
	got, err := s.Get(ctx, caller, &pb.GetApprovalRequest{Id: req.Id, Sender: req.Sender})
	if err != nil {
		return nil, err
	}
	files := got.Approval.Presentation.Attachments
	if req.Index >= uint32(len(files)) {
		return nil, fault.New(fault.NotFound, "the approval has no such attachment", "Count its attachments from 0.")
	}
	switch file := files[req.Index]; {
	case !file.Text:
		return nil, fault.New(fault.Conflict, file.Name+" is not text, so only its name, size and digest are kept", "Compare its SHA-256 with that of your own copy.")
	case !file.Truncated && req.Offset == 0:
		return &pb.ReadAttachmentResponse{Text: file.Preview}, nil
	}
	piece, err := store.AttachmentPieceAt(s.Ledger.Reader(ctx), req.Id, int(req.Index), int(req.Offset))
	if err != nil {
		return nil, err
	}
	if piece == nil {
		return nil, errNoSuchPiece
	}
	return &pb.ReadAttachmentResponse{Text: piece.Text, NextOffset: uint32(piece.Next)}, nil
}
