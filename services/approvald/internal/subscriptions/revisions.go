package subscriptions

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

// PublishRevision announces a change to a pending record. It is new to those whom the change has let in, and goes to
// the others only if they asked for updates.
func (h *Hub) PublishRevision(was, r *approval.Record) {
	h.events.put(&event{serial: h.published.Add(1), record: r, was: was}, 0)
}

func (h *Hub) isUpdate(sub *subscriber, ev *event) bool {
	return ev.was != nil && h.follows(sub, ev.was)
}

// hideVoters leaves a session's followers the count, since they are not told who answers.
func hideVoters(quorum *pb.Quorum) {
	for _, vote := range quorum.GetVotes() {
		vote.Person, vote.Surface, vote.Note = "", "", ""
	}
}
