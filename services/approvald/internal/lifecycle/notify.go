package lifecycle

import (
	"cmp"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

// noticeLifetime is how long a notice that could not be delivered yet is still worth sending.
const noticeLifetime = 24 * time.Hour

// Notifier is a Courier that also carries notices.
type Notifier interface {
	// Notify runs inside the transaction that journals a notice, and reports whether it is on its way to anybody.
	Notify(tx *ledger.Tx, notice *approval.Notice) (bool, error)
}

// Notify tells those who would review the caller's questions something that needs no answer.
func (s *Service) Notify(caller *access.Caller, req *pb.NotifyRequest) (*pb.NotifyResponse, error) {
	prepared, err := action.PrepareNotice(s.Names, caller, req)
	if err != nil {
		return nil, err
	}
	if err := s.Limits.AdmitNotice(caller); err != nil {
		return nil, err
	}
	shown := prepared.Shown
	response := &pb.NotifyResponse{Notice: shown, Route: pb.DeliveryRoute_DELIVERY_ROUTE_NONE}
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		shown.Id, shown.CreateTime = keyring.NewID(), tx.Now.Proto()
		notice := &approval.Notice{Shown: shown, Deadline: tx.Clock.Add(noticeLifetime)}
		notice.Consent, _ = policy.Route(s.Config(), caller.Requester(), prepared.Call)
		if s.Hub.InboxTakesNotice(notice) {
			response.Route = pb.DeliveryRoute_DELIVERY_ROUTE_INBOX
		}
		forwarded, err := s.forward(tx, notice)
		if err != nil {
			return err
		}
		if forwarded {
			response.Route = pb.DeliveryRoute_DELIVERY_ROUTE_FORWARDER
		}
		tx.OnCommit(func() { s.Hub.PublishNotice(notice) })
		return cmp.Or(s.Limits.Charge(tx, recordOverhead+2*proto.Size(shown)), s.Journal.Append(tx, journal.Entry{
			Type: journal.NoticeSent, Subject: shown.Id, Summary: strings.Join(strings.Fields(shown.Text), " "),
			Details: journal.Details{"agent": shown.AgentId, "session": prepared.Session, "reviewers": strings.Join(notice.Reviewers, " ")},
		}))
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

func (s *Service) forward(tx *ledger.Tx, notice *approval.Notice) (forwarded bool, _ error) {
	for _, courier := range s.Couriers {
		if notifier, ok := courier.(Notifier); ok {
			queued, err := notifier.Notify(tx, notice)
			if err != nil {
				return false, err
			}
			forwarded = forwarded || queued
		}
	}
	return forwarded, nil
}
