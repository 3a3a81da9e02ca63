package reviewers

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	codeLength            = 10 // 50 bits
	defaultInviteLifetime = 15 * time.Minute
	maxInviteLifetime     = 7 * 24 * time.Hour
)

// normalizeCode forgives what typing on a phone does to a code.
func normalizeCode(typed string) string {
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

// LooksLikeCode reports whether text has the form of an invite code.
func LooksLikeCode(text string) bool {
	code := normalizeCode(text)
	return len(code) == codeLength && strings.Trim(code, keyring.CodeAlphabet) == ""
}

// CreateInvite makes an invite and returns its code, which is not kept.
func (d *Directory) CreateInvite(caller *access.Caller, req *pb.CreateInviteRequest) (*pb.CreateInviteResponse, error) {
	name, err := config.ReviewerName(req.Reviewer)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	lifetime := defaultInviteLifetime
	if req.Lifetime != nil {
		if lifetime = req.Lifetime.AsDuration(); lifetime < time.Second || lifetime > maxInviteLifetime {
			return nil, fault.Invalid("lifetime must be between a second and 7 days")
		}
	}
	code := keyring.NewCode(codeLength)
	digest := d.key.Digest("invite", code)
	invite := &pb.Invite{Id: keyring.NewID(), Reviewer: name, Admin: req.Admin}
	err = d.ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		if _, err := tx.Exec(`DELETE FROM invites WHERE expires_at_ms <= ?`, tx.Clock); err != nil {
			return err
		}
		invite.CreateTime, invite.ExpireTime = tx.Now.Proto(), tx.Now.Add(lifetime).Proto()
		_, err := tx.Exec(`INSERT INTO invites (invite_id, digest, reviewer, admin, created_at_ms, expires_at_ms) VALUES (?, ?, ?, ?, ?, ?)`,
			invite.Id, digest[:], name, req.Admin, tx.Now, tx.Clock.Add(lifetime))
		return err
	})
	return &pb.CreateInviteResponse{Invite: invite, Code: code[:4] + "-" + code[4:8] + "-" + code[8:]}, err
}

const inviteColumns = `invite_id, reviewer, admin, created_at_ms, expires_at_ms, redeemed_channel, redeemed_id`

func scanInvite(row ledger.Row) (*pb.Invite, error) {
	var (
		invite           pb.Invite
		created, expires timestamp.Millis
		redeemer         access.Identity
	)
	err := row.Scan(&invite.Id, &invite.Reviewer, &invite.Admin, &created, &expires, &redeemer.Channel, &redeemer.ID)
	if invite.CreateTime, invite.ExpireTime = created.Proto(), expires.Proto(); redeemer.ID != "" {
		invite.RedeemedBy = identityProto(redeemer)
	}
	return &invite, err
}

// ListInvites returns the invites that have not expired, newest first.
func (d *Directory) ListInvites(ctx context.Context) (*pb.ListInvitesResponse, error) {
	invites, err := ledger.All(d.ledger.Reader(ctx), scanInvite,
		`SELECT `+inviteColumns+` FROM invites WHERE expires_at_ms > ? ORDER BY rowid DESC`, d.ledger.Clock())
	return &pb.ListInvitesResponse{Invites: invites}, err
}

// RevokeInvite voids an invite.
func (d *Directory) RevokeInvite(caller *access.Caller, req *pb.RevokeInviteRequest) (*pb.RevokeInviteResponse, error) {
	return &pb.RevokeInviteResponse{}, d.ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		deleted, err := tx.Exec(`DELETE FROM invites WHERE invite_id = ?`, req.Id)
		if err == nil && deleted == 0 {
			return fault.New(fault.NotFound, "there is no invite with that id", "List the invites to see the open ones.")
		}
		return err
	})
}

// Redeem spends an invite and enrols identity as its reviewer. Wrong codes count against source,
// which should be something that a guesser cannot cheaply change. It fails with InvalidInvite or LimitReached.
func (d *Directory) Redeem(tx *ledger.Tx, code string, identity access.Identity, source string) (*pb.Invite, error) {
	if wait := d.guesses.lockedFor(source, tx.Clock); wait > 0 {
		return nil, fault.New(fault.LimitReached, "too many wrong invite codes", fmt.Sprintf("Try again in %s.", wait.Round(time.Second))).
			With("limit", "invite_guesses").With("retry_after_ms", strconv.FormatInt(wait.Milliseconds(), 10))
	}
	digest := d.key.Digest("invite", normalizeCode(code))
	invite, err := ledger.One(tx, scanInvite, `UPDATE invites SET redeemed_channel = ?, redeemed_id = ?
		WHERE digest = ? AND redeemed_id = '' AND expires_at_ms > ? RETURNING `+inviteColumns, identity.Channel, identity.ID, digest[:], tx.Clock)
	if err != nil {
		return nil, err
	}
	if invite == nil {
		d.guesses.count(source, tx.Clock)
		return nil, fault.New(fault.InvalidInvite, "that invite code is unknown, expired or already used", "Ask an admin to run `approvalctl invite NAME` again.")
	}
	return invite, d.Enrol(tx, identity, invite.Reviewer)
}
