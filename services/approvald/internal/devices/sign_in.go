package devices

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"go.uber.org/zap"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/signin"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// signInPrefix marks the page's bootstrap token as a ticket, a state and a provider's code, encoded like a query.
const signInPrefix = "oidc:"

// AcceptSignIns lets browsers pair through the provider. Expiries then needs to be run.
func (s *Service) AcceptSignIns(ctx context.Context, signIns *signin.Service) (err error) {
	s.signIns = signIns
	s.Expiries, err = timers.Open(ctx, s.Ledger, "device", s.expire)
	return err
}

// verifySignIn asks the provider about a code, if the handshake has one. The ledger's writer must not wait for that.
func (a *attempt) verifySignIn(ctx context.Context) (*refusal, error) {
	encoded, found := strings.CutPrefix(a.params.GetAuth().GetBootstrapToken(), signInPrefix)
	if !found || !a.page {
		return nil, nil
	}
	answer, _ := url.ParseQuery(encoded) // what is missing fails below
	var err error
	a.signIn, err = a.signIns.Verify(ctx, &pb.FinishSignInRequest{Ticket: answer.Get("ticket"), State: answer.Get("state"), Code: answer.Get("code")})
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return a.refuseSignIn(known), nil
	}
	return nil, err
}

func (a *attempt) refuseSignIn(why *fault.Error) *refusal {
	a.Log.Warn("sign-in refused", zap.String("source", a.source), zap.Error(why))
	return refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_SIGN_IN_FAILED, why.Message+". "+why.NextStep)
}

// pairSignedIn pairs the browser afresh as the person whom the provider vouched for, until their sign-in expires.
func (a *attempt) pairSignedIn() (*refusal, error) {
	admission, err := a.signIns.Admit(a.tx, a.signIn, "page")
	if err != nil {
		return nil, err
	}
	if admission.Refusal != nil {
		return a.refuseSignIn(admission.Refusal), nil //nolint:nilerr // A refusal is a verdict, and its transaction must commit.
	}
	if listed := a.People.ListedAs(access.Identity{ID: a.deviceID}); listed != "" && listed != admission.Person {
		return a.refuseSignIn(fault.New(fault.Conflict, "the configuration lists this browser as somebody else's", "Use another browser profile.")), nil
	}
	// The browser's last user is signed out.
	if err := errors.Join(a.keepVotes(a.tx, a.deviceID), a.unpair(a.tx, a.deviceID)); err != nil {
		return nil, err
	}
	a.means, a.invitedAs, a.record = byProvider, admission.Person, nil
	if err := a.People.EnrolSignedIn(a.tx, access.Identity{ID: a.deviceID}, admission.Person, a.actor()); err != nil {
		return nil, err
	}
	if err := a.grantNow(a.request(), pb.PairingMethod_PAIRING_METHOD_OIDC); err != nil {
		return nil, err
	}
	a.record.Expires = admission.Expires
	if err := errors.Join(a.record.save(a.tx), a.Expiries.Set(a.tx, a.deviceID, admission.Expires, timers.Durable)); err != nil {
		return nil, err
	}
	return nil, a.admit()
}

// expired reports whether the device's sign-in has run out. r may be nil.
func (r *record) expired(now timestamp.Due) bool {
	return r != nil && r.Expires != 0 && r.Expires <= now
}

// expire removes a browser whose sign-in has run out. One that has since been paired for good stays.
func (s *Service) expire(tx *ledger.Tx, deviceID string) error {
	r, err := readRecord(tx, deviceID)
	if !r.expired(tx.Clock) {
		return err
	}
	s.announceChange(tx, deviceID)
	return errors.Join(s.keepVotes(tx, deviceID), s.remove(tx, journal.DeviceExpired, r))
}

func (s *Service) keepVotes(tx *ledger.Tx, deviceID string) error {
	return s.Cascade.KeepVotes(tx, access.Requester{DeviceID: deviceID})
}

// SignOutAllOf removes the browsers that a person has signed in on through the provider.
func (s *Service) SignOutAllOf(tx *ledger.Tx, person string) error {
	enrolments, err := store.EnrolmentsOf(tx, person)
	if err != nil {
		return err
	}
	for _, enrolment := range enrolments {
		r, err := readRecord(tx, enrolment.Identity.ID)
		if r != nil && r.Expires != 0 && enrolment.Identity.Channel == "" {
			err = errors.Join(s.keepVotes(tx, r.ID), s.expire(tx, r.ID), s.unpair(tx, r.ID))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
