package tokens

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Create makes a token and returns its secret, which is not kept.
func (s *Store) Create(caller *access.Caller, req *pb.CreateTokenRequest) (*pb.CreateTokenResponse, error) {
	token, err := describe(req)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	secret := keyring.NewSecret(Prefix)
	err = s.ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		free, err := s.insert(tx, token, secret)
		if err == nil && !free {
			return fault.New(fault.AlreadyExists, "there already is a token named "+token.Name, "Choose another name, or revoke that token first.")
		}
		return err
	})
	return &pb.CreateTokenResponse{Token: token, Secret: secret}, err
}

func describe(req *pb.CreateTokenRequest) (*pb.Token, error) {
	token := &pb.Token{Name: req.Name, Role: req.Role, AgentId: req.AgentId, Channel: req.Channel}
	if err := config.CheckName(req.Name); err != nil {
		return nil, err
	}
	if _, reserved := builtInRoles[req.Name]; reserved || strings.HasPrefix(req.Name, settings.ChannelTokenName("")) {
		return nil, fmt.Errorf("the name %s is kept for the tokens that approvald generates", req.Name)
	}
	switch {
	case words.Of(req.Role) == "":
		return nil, fmt.Errorf("role must be one of %s", strings.Join(words.All[pb.TokenRole](), ", "))
	case req.AgentId != "" && req.Role != pb.TokenRole_TOKEN_ROLE_AGENT:
		return nil, errors.New("only an agent token has an agent id")
	case (req.Channel != "") != (req.Role == pb.TokenRole_TOKEN_ROLE_CHANNEL):
		return nil, errors.New("a channel token needs a channel, and no other token has one")
	case req.Role == pb.TokenRole_TOKEN_ROLE_AGENT:
		token.AgentId = cmp.Or(req.AgentId, req.Name)
		return token, config.CheckName(token.AgentId)
	case req.Role == pb.TokenRole_TOKEN_ROLE_CHANNEL:
		return token, config.CheckChannelName(token.Channel)
	}
	return token, nil
}

// List returns every token, by name.
func (s *Store) List(ctx context.Context) (*pb.ListTokensResponse, error) {
	rows, err := ledger.All(s.ledger.Reader(ctx), scanRow, selectTokens+` ORDER BY name, created_at_ms`)
	response := &pb.ListTokensResponse{}
	for _, row := range rows {
		response.Tokens = append(response.Tokens, row.Token)
	}
	return response, err
}

// Revoke voids the token with that id or name.
func (s *Store) Revoke(caller *access.Caller, req *pb.RevokeTokenRequest) (*pb.RevokeTokenResponse, error) {
	response := &pb.RevokeTokenResponse{}
	return response, s.ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		found, err := ledger.One(tx, scanRow,
			selectTokens+` WHERE ?1 IN (token_id, name) ORDER BY token_id = ?1 DESC, revoked_at_ms = 0 DESC, revoked_at_ms DESC LIMIT 1`, req.Token)
		if err != nil {
			return err
		}
		if response.Token = found.Token; found.Token == nil {
			return fault.New(fault.NotFound, "there is no token with that id or name", "See `approvalctl token list`.")
		}
		if response.Applied = found.RevokeTime == nil; !response.Applied {
			return nil
		}
		found.RevokeTime = tx.Now.Proto()
		return s.revoke(tx, found)
	})
}
