package push

import (
	"fmt"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const maxNoticeLength = 300

// Notify pushes a notice to its reviewers' devices. The message does not outlast a restart.
func (s *Service) Notify(tx *ledger.Tx, told *approval.Notice) (queued bool, _ error) {
	envelope := told.Envelope()
	for _, sub := range s.all() {
		if s.mayReceive(sub, envelope) {
			queued = true
			tx.OnCommit(func() { sub.queue.add(job{record: envelope, told: told.Shown, pending: s.running}) })
		}
	}
	return queued, nil
}

// noticeMessage holds the text itself, since there is no page on which to read it later.
func noticeMessage(told *pb.Notice) message {
	return message{Title: fmt.Sprintf("Notice from %.64s", told.RequesterName), Body: chattext.Cut(told.Text, maxNoticeLength)}
}
