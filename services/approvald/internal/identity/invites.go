package identity

import (
	"context"
	"crypto/hmac"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	codeLength            = 10 // 50 bits
	defaultInviteLifetime = 15 * time.Minute
	maxInviteLifetime     = 7 * 24 * time.Hour
)

// NormalizeCode forgives what typing on a phone does to a code.
func NormalizeCode(typed string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == 'O':
			return '0'
		case r == 'I' || r == 'L':
			return '1'
		case unicode.IsSpace(r) || unicode.Is(unicode.Dash, r):
			return -1
		}
		return r
	}, strings.ToUpper(typed))
}

// CodeLifetime returns how long a single-use code lasts, given what was asked for, which may be nil.
func CodeLifetime(asked *durationpb.Duration) (time.Duration, error) {
	if asked == nil {
		return defaultInviteLifetime, nil
	}
	lifetime := asked.AsDuration()
	if lifetime < time.Second || lifetime > maxInviteLifetime {
		return 0, fault.Invalid("lifetime must be between a second and 7 days")
	}
	return lifetime, nil
}

// CreateInvite makes an invite and returns its code, which is not kept.
func (p *People) CreateInvite(caller *access.Caller, req *pb.CreateInviteRequest) (*pb.CreateInviteResponse, error) {
	name, err := p.PersonNamed(req.Reviewer)
	if err != nil {
		return nil, err
	}
	if req.Admin && req.Auditor {
		return nil, fault.Invalid("an invite is for an admin or for an auditor; an admin can read all that an auditor can")
	}
	lifetime, err := CodeLifetime(req.Lifetime)
	if err != nil {
		return nil, err
	}
	code := keyring.NewCode(codeLength)
	digest := p.Key.Digest("invite", code)
	response := &pb.CreateInviteResponse{Code: code[:4] + "-" + code[4:8] + "-" + code[8:]}
	return response, p.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		if response.Reinstated, err = p.reinstate(tx, name); err != nil {
			return err
		}
		invite := &store.Invite{ID: keyring.NewID(), Digest: digest[:], Reviewer: name, Admin: req.Admin, Auditor: req.Auditor, Created: tx.Now, Expires: tx.Clock.Add(lifetime)}
		if err := store.InsertInvite(tx, invite); err != nil {
			return err
		}
		response.Invite = inviteProto(invite, tx.Reading)
		return p.Journal.Append(tx, inviteEntry(journal.InviteCreated, invite, access.Actor{}))
	})
}

// inviteRole is empty for a plain reviewer.
func inviteRole(invite *store.Invite) string {
	switch {
	case invite.Admin:
		return "admin"
	case invite.Auditor:
		return "auditor"
	}
	return ""
}

func inviteEntry(what journal.Type, invite *store.Invite, actor access.Actor) journal.Entry {
	summary := "for " + invite.Reviewer
	if role := inviteRole(invite); role != "" {
		summary += ", as an " + role
	}
	return journal.Entry{
		Type: what, Subject: invite.ID, Actor: actor, Summary: summary,
		Details: journal.Details{"reviewer": invite.Reviewer, "admin": strconv.FormatBool(invite.Admin)},
	}
}

func inviteProto(invite *store.Invite, now timestamp.Reading) *pb.Invite {
	shown := &pb.Invite{Id: invite.ID, Reviewer: invite.Reviewer, Admin: invite.Admin, Auditor: invite.Auditor, CreateTime: invite.Created.Proto(), ExpireTime: now.Wall(invite.Expires).Proto()}
	if invite.RedeemedBy.ID != "" {
		shown.RedeemedBy = identityProto(invite.RedeemedBy)
	}
	return shown
}

// ListInvites returns the invites that have not expired, newest first.
func (p *People) ListInvites(ctx context.Context) (*pb.ListInvitesResponse, error) {
	response, now := &pb.ListInvitesResponse{}, p.Ledger.Reading()
	invites, err := store.Invites(p.Ledger.Reader(ctx), now.Clock)
	for _, invite := range invites {
		response.Invites = append(response.Invites, inviteProto(invite, now))
	}
	return response, err
}

// RevokeInvite voids an invite.
func (p *People) RevokeInvite(caller *access.Caller, req *pb.RevokeInviteRequest) (*pb.RevokeInviteResponse, error) {
	return &pb.RevokeInviteResponse{}, p.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		invite, err := store.DeleteInvite(tx, req.Id)
		if err != nil {
			return err
		}
		if invite == nil {
			return fault.New(fault.NotFound, "there is no invite with that id", "List the invites to see the open ones.")
		}
		return p.Journal.Append(tx, inviteEntry(journal.InviteRevoked, invite, access.Actor{}))
	})
}

// Redeem spends an invite and enrols who as its reviewer. Wrong codes count against source,
// which should be something that a guesser cannot cheaply change. It fails with InvalidInvite or LimitReached.
func (p *People) Redeem(tx *ledger.Tx, code string, who access.Identity, source string) (*pb.Invite, error) {
	if wait := p.guesses.lockedFor(source, tx.Clock); wait > 0 {
		return nil, fault.New(fault.LimitReached, "too many wrong invite codes", fmt.Sprintf("Try again in %s.", wait.Round(time.Second))).
			With("limit", "invite_guesses").With("retry_after_ms", strconv.FormatInt(wait.Milliseconds(), 10))
	}
	digest := p.Key.Digest("invite", NormalizeCode(code))
	invite, err := store.RedeemInvite(tx, digest[:], who)
	if err != nil {
		return nil, err
	}
	if invite == nil {
		p.guesses.count(source, tx.Clock)
		return nil, fault.New(fault.InvalidInvite, "that invite code is unknown, expired or already used", "Ask an admin to run `approvalctl invite NAME` again.")
	}
	if invite.Auditor && who.Channel != "" {
		// The error undoes the change, so the code stays good.
		return nil, fault.New(fault.InvalidInvite, "that invite is for an auditor, who answers nothing", "Type it on the approval page instead.")
	}
	actor := access.Actor{Kind: "device", ID: shownID(who), Name: invite.Reviewer, Surface: "page"}
	if who.Channel != "" {
		actor.Kind, actor.Surface = "channel", who.Channel
	}
	if tx.Caller != nil {
		actor.Via = tx.Caller.Name
	}
	if err := p.Journal.Append(tx, inviteEntry(journal.InviteRedeemed, invite, actor)); err != nil {
		return nil, err
	}
	return inviteProto(invite, tx.Reading), p.enrol(tx, who, invite.Reviewer, actor)
}

// WasRedeemedBy reports whether code is that of an invite that who has spent, and that has not expired.
func (p *People) WasRedeemedBy(tx *ledger.Tx, code string, who access.Identity) (bool, error) {
	digest := p.Key.Digest("invite", NormalizeCode(code))
	invites, err := store.Invites(tx, tx.Clock)
	return slices.ContainsFunc(invites, func(i *store.Invite) bool { return i.RedeemedBy == who && hmac.Equal(i.Digest, digest[:]) }), err
}
