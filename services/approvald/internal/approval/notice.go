package approval

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Notice is something that a requester tells reviewers, and that needs no answer.
type Notice struct {
	Shown *pb.Notice
	access.Consent
	// Deadline is when it is no longer worth sending.
	Deadline timestamp.Due
}

// Envelope returns a record that is never stored, with which a notice takes the ways and the checks of an approval.
func (n *Notice) Envelope() *Record {
	return &Record{ID: n.Shown.Id, Consent: n.Consent, Deadline: n.Deadline, Size: len(n.Shown.Text) + len(n.Shown.Context.GetTask())}
}
