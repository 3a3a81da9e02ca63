package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const maxTokenLifetime = 3650 * 24 * time.Hour

// Create makes a token and returns its secret, which is not kept.
func (s *Tokens) Create(caller *access.Caller, req *pb.CreateTokenRequest) (*pb.CreateTokenResponse, error) {
	token, err := describe(req)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	token.Owner = s.directory.Canonical(token.Owner)
	lifetime := req.Lifetime.AsDuration()
	if req.Lifetime != nil && (lifetime < time.Second || lifetime > maxTokenLifetime) {
		return nil, fault.Invalid("lifetime must be between a second and 3650 days")
	}
	response := &pb.CreateTokenResponse{Secret: keyring.NewSecret(TokenPrefix)}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		if s.directory.Removed(token.Owner) {
			return errRemoved(token.Owner)
		}
		if lifetime > 0 {
			token.Expires = tx.Clock.Add(lifetime)
		}
		err := s.insert(tx, journal.TokenCreated, token, response.Secret)
		response.Token = tokenProto(token, tx.Reading)
		return err
	})
}

// CreateSignedIn makes the reviewer token of a person who has just signed in through the provider.
func (s *Tokens) CreateSignedIn(tx *ledger.Tx, person string, expires timestamp.Due) (_ *pb.Token, secret string, _ error) {
	token := &store.Token{Name: "login-" + keyring.NewID(), Role: pb.TokenRole_TOKEN_ROLE_REVIEWER, Owner: person, Expires: expires, SignedIn: true}
	secret = keyring.NewSecret(TokenPrefix)
	err := s.insert(tx, journal.TokenCreated, token, secret)
	return tokenProto(token, tx.Reading), secret, err
}

// RevokeAllOf voids a person's tokens.
func (s *Tokens) RevokeAllOf(tx *ledger.Tx, person string) error {
	owned, err := store.LiveTokensOf(tx, person)
	for _, token := range owned {
		err = errors.Join(err, s.revoke(tx, token))
	}
	return err
}

// SignOutAllOf voids the tokens that a person got by signing in.
func (s *Tokens) SignOutAllOf(tx *ledger.Tx, person string) error {
	owned, err := store.LiveTokensOf(tx, person)
	for _, token := range owned {
		if token.SignedIn {
			err = errors.Join(err, s.signOut(tx, token))
		}
	}
	return err
}

// SignOut voids the caller's own reviewer token.
func (s *Tokens) SignOut(caller *access.Caller) error {
	return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		token, err := store.FindToken(tx, caller.TokenID)
		if token == nil {
			return err
		}
		return s.signOut(tx, token)
	})
}

// signOut is revoke, but leaves the token's votes standing.
func (s *Tokens) signOut(tx *ledger.Tx, token *store.Token) error {
	if err := s.Cascade.KeepVotes(tx, access.Requester{TokenID: token.ID}); err != nil {
		return err
	}
	return s.revoke(tx, token)
}

// Holder lists and ends the tokens that people own.
func (s *Tokens) Holder() Holder {
	return Holder{End: s.RevokeAllOf, List: func(q ledger.Querier) (held []*pb.Holding, _ error) {
		live, err := store.LiveTokens(q)
		now := s.Ledger.Reading()
		for _, token := range live {
			held = append(held, &pb.Holding{
				Kind: pb.HoldingKind_HOLDING_KIND_TOKEN, Reviewer: token.Owner, Id: token.ID, Name: token.Name, Detail: words.Of(token.Role),
				CreateTime: token.Created.Proto(), ExpireTime: now.Wall(token.Expires).Proto(),
			})
		}
		return held, err
	}}
}

func describe(req *pb.CreateTokenRequest) (*store.Token, error) {
	token := &store.Token{Name: req.Name, Role: req.Role, AgentID: req.AgentId, Channel: req.Channel}
	if err := config.CheckName(req.Name); err != nil {
		return nil, err
	}
	if _, reserved := builtInRoles[req.Name]; reserved || strings.HasPrefix(req.Name, settings.ChannelTokenName("")) {
		return nil, fmt.Errorf("the name %s is kept for the tokens that approvald generates", req.Name)
	}
	if req.Owner != "" {
		owner, err := config.ReviewerName(req.Owner)
		if err != nil {
			return nil, fmt.Errorf("owner: %w", err)
		}
		token.Owner = owner
	}
	switch {
	case req.Role == pb.TokenRole_TOKEN_ROLE_REVIEWER && token.Owner == "":
		return nil, errors.New("a reviewer token needs an owner, the person whom it answers as")
	case words.Of(req.Role) == "":
		return nil, fmt.Errorf("role must be one of %s", strings.Join(words.All[pb.TokenRole](), ", "))
	case req.AgentId != "" && req.Role != pb.TokenRole_TOKEN_ROLE_AGENT:
		return nil, errors.New("only an agent token has an agent id")
	case (req.Channel != "") != (req.Role == pb.TokenRole_TOKEN_ROLE_CHANNEL):
		return nil, errors.New("a channel token needs a channel, and no other token has one")
	case req.Role == pb.TokenRole_TOKEN_ROLE_AGENT:
		token.AgentID = cmp.Or(req.AgentId, req.Name)
		return token, config.CheckName(token.AgentID)
	case req.Role == pb.TokenRole_TOKEN_ROLE_CHANNEL:
		return token, config.CheckChannelName(token.Channel)
	}
	return token, nil
}

// List returns every token, by name.
func (s *Tokens) List(ctx context.Context) (*pb.ListTokensResponse, error) {
	rows, err := store.Tokens(s.Ledger.Reader(ctx))
	response := &pb.ListTokensResponse{}
	for _, row := range rows {
		response.Tokens = append(response.Tokens, tokenProto(row, s.Ledger.Reading()))
	}
	return response, err
}

// Revoke voids the token with that id or name.
func (s *Tokens) Revoke(caller *access.Caller, req *pb.RevokeTokenRequest) (*pb.RevokeTokenResponse, error) {
	response := &pb.RevokeTokenResponse{}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		found, err := store.FindToken(tx, req.Token)
		if err != nil {
			return err
		}
		if found == nil {
			return fault.New(fault.NotFound, "there is no token with that id or name", "See `approvalctl token list`.")
		}
		response.Applied = found.Revoked == 0
		if response.Applied {
			err = s.revoke(tx, found)
		}
		response.Token = tokenProto(found, tx.Reading)
		return err
	})
}
