package delivery

import (
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// maxCardAttachments bounds the text that a card carries beyond the previews. A task holds it three times over,
// and must stay within what a worker receives in one message.
const maxCardAttachments = 512 << 10

// withAttachments returns the approval with the whole text of its attachments or, if they are too long, as it is.
func withAttachments(q ledger.Querier, snapshot *pb.Approval) (*pb.Approval, error) {
	if !chattext.ShowsOnlyStart(snapshot.GetPresentation()) {
		return snapshot, nil
	}
	whole, room := proto.CloneOf(snapshot), maxCardAttachments
	for index, file := range whole.GetPresentation().GetAttachments() {
		if !file.GetTruncated() {
			continue
		}
		piece, err := store.AttachmentPieceAt(q, whole.GetId(), index, 0)
		if err != nil || piece == nil || piece.Next != 0 || len(piece.Text) > room {
			return snapshot, err
		}
		room -= len(piece.Text)
		file.Preview, file.Truncated = piece.Text, false
	}
	return whole, nil
}
