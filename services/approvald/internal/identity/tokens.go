package identity

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// TokenPrefix begins every generated token, so that secret scanners can recognize one.
const TokenPrefix = "apv_"

// Tokens issues, checks and revokes bearer tokens. It holds the live ones in memory, in step with the ledger.
type Tokens struct {
	Options
	// Expiries ends each token at its time. It needs to be run.
	Expiries  *timers.Queue
	directory *Directory
	// builtInHashes has the secretHash of each built-in token, by its digest. It belongs to the ledger's writer.
	builtInHashes map[keyring.Digest]string

	mu sync.RWMutex
	// Looking up a keyed digest takes no time that depends on the secret in a way a guesser could use.
	live map[keyring.Digest]holder
}

type holder struct {
	role    pb.TokenRole
	caller  *access.Caller
	expires timestamp.Due
}

// OpenTokens loads the live tokens.
func OpenTokens(ctx context.Context, directory *Directory, options Options) (*Tokens, error) {
	s := &Tokens{Options: options, directory: directory, live: map[keyring.Digest]holder{}, builtInHashes: map[keyring.Digest]string{}}
	live, err := store.LiveTokens(s.Ledger.Reader(ctx))
	if err != nil {
		return nil, err
	}
	for _, token := range live {
		s.admit(token)
	}
	s.Expiries, err = timers.Open(ctx, s.Ledger, "token", s.expire)
	return s, err
}

// Authenticate returns the caller that a bearer token stands for, or nil.
func (s *Tokens) Authenticate(secret string) *access.Caller {
	if found := s.find(secret); found.role != pb.TokenRole_TOKEN_ROLE_GATEWAY {
		return found.caller
	}
	return nil
}

// Match returns the credential of a live token with that role, or nil. It is for secrets presented in a handshake.
func (s *Tokens) Match(secret string, role pb.TokenRole) *access.Credential {
	if found := s.find(secret); found.caller != nil && found.role == role {
		return found.caller.Credential
	}
	return nil
}

func (s *Tokens) find(secret string) holder {
	digest := s.digest(secret)
	s.mu.RLock()
	defer s.mu.RUnlock()
	if found := s.live[digest]; found.caller != nil && !found.caller.Revoked() && (found.expires == 0 || found.expires > s.Ledger.Clock()) {
		return found
	}
	return holder{}
}

func (s *Tokens) digest(secret string) keyring.Digest { return tokenDigest(s.Key, secret) }

func tokenDigest(key *keyring.Key, secret string) keyring.Digest { return key.Digest("token", secret) }

func (s *Tokens) admit(token *store.Token) {
	caller := &access.Caller{
		Name: token.Name, Surface: "api", TokenID: token.ID, AgentID: token.AgentID, Channel: token.Channel,
		Owner: token.Owner, Credential: access.NewCredential(),
	}
	switch token.Role {
	case pb.TokenRole_TOKEN_ROLE_ADMIN:
		caller.Role, caller.Scopes = access.Operator, []string{access.ScopeAdmin}
	case pb.TokenRole_TOKEN_ROLE_RUNTIME:
		caller.Role, caller.Scopes, caller.Runtime = access.Operator, []string{access.ScopeApprovals}, true
	case pb.TokenRole_TOKEN_ROLE_REVIEWER:
		caller.Role, caller.Scopes, caller.ReviewerToken = access.Operator, []string{access.ScopeApprovals}, true
		s.directory.swap(access.TokenIdentity(token.ID), token.Owner)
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
	s.live[keyring.Digest(token.Digest)] = holder{role: token.Role, caller: caller, expires: token.Expires}
}

// takeOutOfUse ends a token, its requests and the grants for it, from this point of the transaction on.
func (s *Tokens) takeOutOfUse(tx *ledger.Tx, token *store.Token) error {
	digest := keyring.Digest(token.Digest)
	s.mu.RLock()
	found := s.live[digest]
	s.mu.RUnlock()
	if found.caller != nil {
		found.caller.Revoke(tx)
	}
	tx.OnCommit(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.live, digest)
	})
	if token.Role == pb.TokenRole_TOKEN_ROLE_REVIEWER {
		s.directory.forget(tx, access.TokenIdentity(token.ID))
	}
	if token.Expires != 0 {
		if err := s.Expiries.Clear(tx, token.ID, timers.Durable); err != nil {
			return err
		}
	}
	return s.Cascade.TokenEnded(tx, token.ID)
}

// expire ends a token whose time is up. Those from signing in would pile up, and so are deleted.
func (s *Tokens) expire(tx *ledger.Tx, id string) error {
	token, err := store.FindToken(tx, id)
	if token == nil || token.Revoked != 0 {
		return err
	}
	if err := s.Cascade.KeepVotes(tx, access.Requester{TokenID: token.ID}); err != nil {
		return err
	}
	if token.SignedIn {
		return errors.Join(s.record(tx, journal.TokenExpired, token), s.drop(tx, token), s.endGrantsMadeWith(tx, token))
	}
	return s.end(tx, journal.TokenExpired, token)
}

// revoke ends a token for good. Unlike a rotation, it also ends the grants that were given with the token.
func (s *Tokens) revoke(tx *ledger.Tx, token *store.Token) error {
	return s.end(tx, journal.TokenRevoked, token)
}

func (s *Tokens) end(tx *ledger.Tx, what journal.Type, token *store.Token) error {
	token.Revoked = tx.Now
	if err := store.RevokeToken(tx, token.ID); err != nil {
		return err
	}
	if hash := s.builtInHashes[keyring.Digest(token.Digest)]; hash != "" {
		if err := store.AddRevokedSecret(tx, hash); err != nil {
			return err
		}
	}
	return errors.Join(s.record(tx, what, token), s.takeOutOfUse(tx, token), s.endGrantsMadeWith(tx, token))
}

func (s *Tokens) endGrantsMadeWith(tx *ledger.Tx, token *store.Token) error {
	names := []string{token.Name}
	switch token.Role {
	case pb.TokenRole_TOKEN_ROLE_GATEWAY:
		names = append(names, access.SharedTokenName)
	case pb.TokenRole_TOKEN_ROLE_RUNTIME:
		names = append(names, access.RuntimeTokenName)
	}
	for _, name := range slices.Compact(names) {
		if err := s.Cascade.TokenNameRevoked(tx, name); err != nil {
			return err
		}
	}
	return nil
}

// insert stores a token with an entry of that type, and fails if its name is taken.
func (s *Tokens) insert(tx *ledger.Tx, what journal.Type, token *store.Token, secret string) error {
	digest := s.digest(secret)
	token.ID, token.Digest, token.Created = keyring.NewID(), digest[:], tx.Now
	inserted, err := store.InsertToken(tx, token)
	if err != nil {
		return err
	}
	if !inserted {
		return fault.New(fault.AlreadyExists, "there already is a token named "+token.Name, "Choose another name, or revoke that token first.")
	}
	if token.Revoked == 0 {
		tx.OnCommit(func() { s.admit(token) })
	}
	if token.Expires != 0 {
		if err := s.Expiries.Set(tx, token.ID, token.Expires, timers.Durable); err != nil {
			return err
		}
	}
	return s.record(tx, what, token)
}

func (s *Tokens) record(tx *ledger.Tx, what journal.Type, token *store.Token) error {
	role := words.Of(token.Role)
	entry := journal.Entry{
		Type: what, Subject: token.Name, Summary: "role " + role,
		Details: journal.Details{"id": token.ID, "role": role, "agent": token.AgentID, "channel": token.Channel, "owner": token.Owner},
	}
	if token.Owner != "" {
		entry.Summary += ", owned by " + token.Owner
	}
	if token.Expires != 0 {
		entry.Details["expires"] = tx.Wall(token.Expires).Time().UTC().Format(time.RFC3339)
	}
	if token.SignedIn && what == journal.TokenCreated {
		entry.Actor = access.Actor{Kind: "token", ID: token.ID, Name: token.Owner, Surface: "cli"}
	}
	return s.Journal.Append(tx, entry)
}

func tokenProto(t *store.Token, now timestamp.Reading) *pb.Token {
	return &pb.Token{
		Id: t.ID, Name: t.Name, Role: t.Role, AgentId: t.AgentID, Channel: t.Channel, BuiltIn: t.BuiltIn, Owner: t.Owner,
		CreateTime: t.Created.Proto(), RevokeTime: t.Revoked.Proto(), ExpireTime: now.Wall(t.Expires).Proto(),
	}
}
