// Package tokens issues, checks and revokes bearer tokens.
package tokens

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Prefix begins every generated token, so that secret scanners can recognize one.
const Prefix = "apv_"

// Store holds the live tokens in memory, in step with the ledger.
type Store struct {
	// OnEnd, if set, runs inside each transaction that revokes or replaces a token.
	OnEnd func(tx *ledger.Tx, requester access.Requester) error

	ledger *ledger.Ledger
	key    *keyring.Key
	grants *grants.Service

	mu sync.RWMutex
	// Looking up a keyed digest takes no time that depends on the secret in a way a guesser could use.
	live map[keyring.Digest]holder
}

type holder struct {
	role   pb.TokenRole
	caller *access.Caller
}

// Open loads the live tokens.
func Open(ctx context.Context, l *ledger.Ledger, key *keyring.Key, standing *grants.Service) (*Store, error) {
	s := &Store{ledger: l, key: key, grants: standing, live: map[keyring.Digest]holder{}}
	rows, err := ledger.All(l.Reader(ctx), scanRow, selectTokens+` WHERE revoked_at_ms = 0`)
	for _, row := range rows {
		s.admit(row)
	}
	return s, err
}

// Authenticate returns the caller that a bearer token stands for, or nil.
func (s *Store) Authenticate(secret string) *access.Caller {
	if found := s.find(secret); found.role != pb.TokenRole_TOKEN_ROLE_GATEWAY {
		return found.caller
	}
	return nil
}

// Match returns the credential of a live token with that role, or nil. It is for secrets presented in a handshake.
func (s *Store) Match(secret string, role pb.TokenRole) *access.Credential {
	if found := s.find(secret); found.caller != nil && found.role == role {
		return found.caller.Credential
	}
	return nil
}

func (s *Store) find(secret string) holder {
	digest := s.digest(secret)
	s.mu.RLock()
	defer s.mu.RUnlock()
	if found := s.live[digest]; found.caller != nil && !found.caller.Revoked() {
		return found
	}
	return holder{}
}

func (s *Store) digest(secret string) keyring.Digest { return s.key.Digest("token", secret) }

func (s *Store) admit(row row) {
	caller := &access.Caller{
		Name: row.Name, Surface: "api", TokenID: row.Id, AgentID: row.AgentId, Channel: row.Channel,
		Credential: access.NewCredential(),
	}
	switch row.Role {
	case pb.TokenRole_TOKEN_ROLE_ADMIN:
		caller.Role, caller.Scopes = access.Operator, []string{access.ScopeAdmin}
	case pb.TokenRole_TOKEN_ROLE_RUNTIME:
		caller.Role, caller.Scopes, caller.Runtime = access.Operator, []string{access.ScopeApprovals}, true
	case pb.TokenRole_TOKEN_ROLE_READER:
		caller.Role, caller.Scopes = access.Operator, []string{access.ScopeRead}
	case pb.TokenRole_TOKEN_ROLE_AUDITOR:
		caller.Role = access.Auditor
	case pb.TokenRole_TOKEN_ROLE_AGENT:
		caller.Role = access.Agent
	case pb.TokenRole_TOKEN_ROLE_CHANNEL:
		caller.Role = access.Channel
	case pb.TokenRole_TOKEN_ROLE_EDGE:
		caller.Role = access.Edge
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[row.digest] = holder{role: row.Role, caller: caller}
}

// expel takes a token, its requests and the grants for it out of use from this point of the transaction on.
func (s *Store) expel(tx *ledger.Tx, token row) error {
	s.mu.RLock()
	found := s.live[token.digest]
	s.mu.RUnlock()
	if found.caller != nil {
		found.caller.Revoke(tx)
	}
	tx.OnCommit(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.live, token.digest)
	})
	requester := access.Requester{TokenID: token.Id}
	if err := s.grants.EndAll(tx, requester); err != nil || s.OnEnd == nil {
		return err
	}
	return s.OnEnd(tx, requester)
}

// revoke is expel for good. Unlike a rotation, it also ends the grants that were given with the token.
func (s *Store) revoke(tx *ledger.Tx, token row) error {
	_, err := tx.Exec(`UPDATE tokens SET revoked_at_ms = ? WHERE token_id = ?`, tx.Now, token.Id)
	if err != nil {
		return err
	}
	return errors.Join(s.expel(tx, token), s.endGrantsMadeWith(tx, token))
}

func (s *Store) endGrantsMadeWith(tx *ledger.Tx, token row) error {
	names := []string{token.Name}
	switch token.Role {
	case pb.TokenRole_TOKEN_ROLE_GATEWAY:
		names = append(names, access.SharedTokenName)
	case pb.TokenRole_TOKEN_ROLE_RUNTIME:
		names = append(names, access.RuntimeTokenName)
	}
	for _, name := range slices.Compact(names) {
		if err := s.grants.EndMadeWith(tx, access.TokenNameKey(name)); err != nil {
			return err
		}
	}
	return nil
}

type row struct {
	*pb.Token
	digest keyring.Digest
}

const selectTokens = `SELECT token_id, digest, name, role, agent_id, channel, built_in, created_at_ms, revoked_at_ms FROM tokens`

func scanRow(r ledger.Row) (row, error) {
	var (
		token            = row{Token: &pb.Token{}}
		digest           []byte
		role             string
		created, revoked timestamp.Millis
	)
	err := r.Scan(&token.Id, &digest, &token.Name, &role, &token.AgentId, &token.Channel, &token.BuiltIn, &created, &revoked)
	copy(token.digest[:], digest)
	token.Role, token.CreateTime, token.RevokeTime = words.Parse[pb.TokenRole](role), created.Proto(), revoked.Proto()
	return token, err
}

// insert stores a token and reports whether its name was free.
func (s *Store) insert(tx *ledger.Tx, token *pb.Token, secret string) (bool, error) {
	token.Id, token.CreateTime = keyring.NewID(), tx.Now.Proto()
	digest := s.digest(secret)
	inserted, err := tx.Exec(`INSERT INTO tokens (token_id, digest, name, role, agent_id, channel, built_in, created_at_ms)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		token.Id, digest[:], token.Name, words.Of(token.Role), token.AgentId, token.Channel, token.BuiltIn, tx.Now)
	if inserted == 1 {
		tx.OnCommit(func() { s.admit(row{Token: token, digest: digest}) })
	}
	return inserted == 1, err
}
