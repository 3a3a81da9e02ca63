package devices

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// record is a paired device as the ledger has it.
type record store.Device

type token = store.DeviceToken

// readRecord returns nil for a device that is not paired.
func readRecord(q ledger.Querier, id string) (*record, error) {
	device, err := store.DeviceByID(q, id)
	return (*record)(device), err
}

func (r *record) save(tx *ledger.Tx) error { return store.SaveDevice(tx, (*store.Device)(r)) }

// live returns the role's token unless it is missing or revoked. r may be nil.
func (r *record) live(role string) *token {
	if r == nil || r.Tokens[role] == nil || r.Tokens[role].Revoked != 0 {
		return nil
	}
	return r.Tokens[role]
}

// issue gives the role a new token, which voids its old one.
func (r *record) issue(role string, scopes []string, now timestamp.Millis) *token {
	issued := &token{DeviceID: r.ID, Role: role, Salt: rand.Text(), Created: now}
	if role == RoleOperator {
		issued.Scopes = tokenScopes(scopes)
	}
	if old := r.Tokens[role]; old != nil {
		issued.Created, issued.Rotated = old.Created, now
	}
	r.Tokens[role] = issued
	return issued
}

func (r *record) roles() []string { return slices.Sorted(maps.Keys(r.Tokens)) }

func tokenProto(t *token) *pb.DeviceToken {
	return &pb.DeviceToken{
		Role: t.Role, Scopes: t.Scopes, CreateTime: t.Created.Proto(), RotateTime: t.Rotated.Proto(),
		RevokeTime: t.Revoked.Proto(), LastUseTime: t.LastUsed.Proto(),
	}
}

func (s *Service) secret(deviceID string, t *token) string {
	digest := s.Key.Digest("device token", deviceID, t.Role, t.Salt)
	return "apd_" + base64.RawURLEncoding.EncodeToString(digest[:])
}

// matches reports whether presented is the live token of a device in a role.
func (s *Service) matches(r *record, role, presented string) bool {
	t := r.live(role)
	return t != nil && subtle.ConstantTimeCompare([]byte(s.secret(r.ID, t)), []byte(presented)) == 1
}

func (s *Service) issued(deviceID string, t *token) *pb.IssuedDeviceToken {
	return &pb.IssuedDeviceToken{Secret: s.secret(deviceID, t), Role: t.Role, Scopes: t.Scopes, IssueTime: max(t.Created, t.Rotated).Proto()}
}

func (s *Service) view(r *record) *pb.Device {
	device := &pb.Device{
		Id: r.ID, PublicKey: r.PublicKey, Description: r.Description, Label: r.Label, Reviewer: s.reviewerOf(r.ID),
		Roles: r.roles(), Scopes: r.Scopes, RemoteIp: r.RemoteIP, PairingMethod: r.Method,
		CreateTime: r.Created.Proto(), ApproveTime: r.Approved.Proto(), LastSeenTime: r.LastSeen.Proto(),
		ExpireTime: s.Ledger.Reading().Wall(r.Expires).Proto(), Connected: len(s.Connections.OfDevice(r.ID)) > 0,
	}
	for _, role := range device.GetRoles() {
		device.Tokens = append(device.Tokens, tokenProto(r.Tokens[role]))
	}
	return device
}

func (r *record) name() string {
	return cmp.Or(r.Label, r.Description.GetDisplayName(), r.Description.GetClientId())
}

func tokenDetails(t *token) journal.Details {
	return journal.Details{"role": t.Role, "scopes": sanitize.Line(strings.Join(t.Scopes, " "))}
}
