package devices

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// record is a paired device as the ledger has it.
type record struct {
	id, publicKey, label, remoteIP string
	description                    *pb.DeviceDescription
	scopes                         []string
	method                         pb.PairingMethod
	created, approved, lastSeen    timestamp.Millis
	// tokens has one entry for each approved role.
	tokens map[string]*token
}

type token struct {
	role, salt                          string
	scopes                              []string
	collectable                         bool
	created, rotated, revoked, lastUsed timestamp.Millis
}

const selectRecords = `SELECT device_id, public_key, description, label, devices.scopes, remote_ip, pairing_method,
	devices.created_at_ms, approved_at_ms, last_seen_at_ms,
	role, salt, device_tokens.scopes, collectable, device_tokens.created_at_ms, rotated_at_ms, revoked_at_ms, last_used_at_ms
	FROM devices JOIN device_tokens USING (device_id) `

// scanRecord reads a device with one of its tokens.
func scanRecord(row ledger.Row) (*record, error) {
	r, t := &record{description: &pb.DeviceDescription{}}, &token{}
	var scopes, method, tokenScopes string
	err := row.Scan(&r.id, &r.publicKey, ledger.JSON(r.description), &r.label, &scopes, &r.remoteIP, &method, &r.created, &r.approved, &r.lastSeen,
		&t.role, &t.salt, &tokenScopes, &t.collectable, &t.created, &t.rotated, &t.revoked, &t.lastUsed)
	if err != nil {
		return nil, err
	}
	r.scopes, t.scopes, r.method = strings.Fields(scopes), strings.Fields(tokenScopes), words.Parse[pb.PairingMethod](method)
	r.tokens = map[string]*token{t.role: t}
	return r, nil
}

// readRecords needs a query that keeps each device's rows together.
func readRecords(q ledger.Querier, query string, args ...any) (records []*record, err error) {
	rows, err := ledger.All(q, scanRecord, query, args...)
	for _, row := range rows {
		if last := len(records) - 1; last >= 0 && records[last].id == row.id {
			maps.Copy(records[last].tokens, row.tokens)
		} else {
			records = append(records, row)
		}
	}
	return records, err
}

// readRecord returns nil for a device that is not paired.
func readRecord(q ledger.Querier, id string) (*record, error) {
	records, err := readRecords(q, selectRecords+`WHERE device_id = ?`, id)
	if len(records) == 0 {
		return nil, err
	}
	return records[0], err
}

func (r *record) save(tx *ledger.Tx) error {
	_, err := tx.Exec(`INSERT INTO devices VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO UPDATE SET
		description = ?3, label = ?4, scopes = ?5, remote_ip = ?6, pairing_method = ?7, approved_at_ms = ?9, last_seen_at_ms = ?10`,
		r.id, r.publicKey, ledger.JSON(r.description), r.label, strings.Join(r.scopes, " "), r.remoteIP, words.Of(r.method), r.created, r.approved, r.lastSeen)
	if err != nil {
		return err
	}
	for _, t := range r.tokens {
		_, err := tx.Exec(`INSERT INTO device_tokens VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET
			salt = ?3, scopes = ?4, collectable = ?5, rotated_at_ms = ?7, revoked_at_ms = ?8, last_used_at_ms = ?9`,
			r.id, t.role, t.salt, strings.Join(t.scopes, " "), t.collectable, t.created, t.rotated, t.revoked, t.lastUsed)
		if err != nil {
			return err
		}
	}
	return nil
}

// live returns the role's token unless it is missing or revoked. r may be nil.
func (r *record) live(role string) *token {
	if r == nil || r.tokens[role] == nil || r.tokens[role].revoked != 0 {
		return nil
	}
	return r.tokens[role]
}

// issue gives the role a new token, which voids its old one.
func (r *record) issue(role string, scopes []string, now timestamp.Millis) *token {
	issued := &token{role: role, salt: rand.Text(), created: now}
	if role == RoleOperator {
		issued.scopes = tokenScopes(scopes)
	}
	if old := r.tokens[role]; old != nil {
		issued.created, issued.rotated = old.created, now
	}
	r.tokens[role] = issued
	return issued
}

func (r *record) roles() []string { return slices.Sorted(maps.Keys(r.tokens)) }

func (t *token) proto() *pb.DeviceToken {
	return &pb.DeviceToken{
		Role: t.role, Scopes: t.scopes, CreateTime: t.created.Proto(), RotateTime: t.rotated.Proto(),
		RevokeTime: t.revoked.Proto(), LastUseTime: t.lastUsed.Proto(),
	}
}

func (s *Service) secret(deviceID string, t *token) string {
	digest := s.Key.Digest("device token", deviceID, t.role, t.salt)
	return "apd_" + base64.RawURLEncoding.EncodeToString(digest[:])
}

// matches reports whether presented is the live token of a device in a role.
func (s *Service) matches(r *record, role, presented string) bool {
	t := r.live(role)
	return t != nil && subtle.ConstantTimeCompare([]byte(s.secret(r.id, t)), []byte(presented)) == 1
}

func (s *Service) issued(deviceID string, t *token) *pb.IssuedDeviceToken {
	return &pb.IssuedDeviceToken{Secret: s.secret(deviceID, t), Role: t.role, Scopes: t.scopes, IssueTime: max(t.created, t.rotated).Proto()}
}

func (s *Service) view(r *record) *pb.Device {
	device := &pb.Device{
		Id: r.id, PublicKey: r.publicKey, Description: r.description, Label: r.label, Reviewer: s.reviewerOf(r.id),
		Roles: r.roles(), Scopes: r.scopes, RemoteIp: r.remoteIP, PairingMethod: r.method,
		CreateTime: r.created.Proto(), ApproveTime: r.approved.Proto(), LastSeenTime: r.lastSeen.Proto(),
		Connected: len(s.Connections.OfDevice(r.id)) > 0,
	}
	for _, role := range device.GetRoles() {
		device.Tokens = append(device.Tokens, r.tokens[role].proto())
	}
	return device
}
