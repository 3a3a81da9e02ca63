package identity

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
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Create makes a token and returns its secret, which is not kept.
func (s *Tokens) Create(caller *access.Caller, req *pb.CreateTokenRequest) (*pb.CreateTokenResponse, error) {
	token, err := describe(req)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	secret := keyring.NewSecret(TokenPrefix)
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error { return s.insert(tx, journal.TokenCreated, token, secret) })
	return &pb.CreateTokenResponse{Token: tokenProto(token), Secret: secret}, err
}

func describe(req *pb.CreateTokenRequest) (*store.Token, error) {
	token := &store.Token{Name: req.Name, Role: req.Role, AgentID: req.AgentId, Channel: req.Channel}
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
		response.Tokens = append(response.Tokens, tokenProto(row))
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
		response.Token = tokenProto(found)
		return err
	})
}
