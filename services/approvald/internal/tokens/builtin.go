package tokens

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// defaultAgent is the agent id of the generated agent token.
const defaultAgent = "main"

var builtInRoles = map[string]pb.TokenRole{
	"admin":   pb.TokenRole_TOKEN_ROLE_ADMIN,
	"agent":   pb.TokenRole_TOKEN_ROLE_AGENT,
	"edge":    pb.TokenRole_TOKEN_ROLE_EDGE,
	"gateway": pb.TokenRole_TOKEN_ROLE_GATEWAY,
	"runtime": pb.TokenRole_TOKEN_ROLE_RUNTIME,
}

type builtIn struct {
	token  *pb.Token
	secret string
}

// SyncBuiltIns brings the ledger in step with the token files and settings, generating the files that are missing.
// A changed secret replaces the old one. It returns the names whose secret has been revoked, and stays so.
func (s *Store) SyncBuiltIns(state settings.State, channels map[string]config.Channel) (revoked []string, err error) {
	wanted, err := readBuiltIns(state, channels)
	if err != nil {
		return nil, err
	}
	err = s.ledger.Write(func(tx *ledger.Tx) error {
		for _, want := range wanted {
			digest := s.digest(want.secret)
			same, err := ledger.One(tx, scanRow, selectTokens+` WHERE digest = ?`, digest[:])
			switch {
			case err != nil:
			case same.Token == nil:
				err = s.replace(tx, want)
			case same.Name != want.token.Name:
				err = fmt.Errorf("the %s token has the same secret as the %s token; give each its own", want.token.Name, same.Name)
			case same.RevokeTime != nil:
				revoked = append(revoked, same.Name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return revoked, err
}

func (s *Store) replace(tx *ledger.Tx, want builtIn) error {
	old, err := ledger.One(tx, scanRow, selectTokens+` WHERE name = ? AND revoked_at_ms = 0`, want.token.Name)
	if err != nil {
		return err
	}
	if old.Token != nil {
		// Deleted rather than revoked, so that dropping a setting brings the token file back into use.
		if _, err := tx.Exec(`DELETE FROM tokens WHERE token_id = ?`, old.Id); err != nil {
			return err
		}
		if err := s.expel(tx, old); err != nil {
			return err
		}
	}
	_, err = s.insert(tx, want.token, want.secret)
	return err
}

func readBuiltIns(state settings.State, channels map[string]config.Channel) ([]builtIn, error) {
	var all []builtIn
	for _, name := range slices.Sorted(maps.Keys(builtInRoles)) {
		want := builtIn{token: &pb.Token{Name: name, Role: builtInRoles[name], BuiltIn: true}}
		if want.token.Role == pb.TokenRole_TOKEN_ROLE_AGENT {
			want.token.AgentId = defaultAgent
		}
		var err error
		if variable := "APPROVALD_" + strings.ToUpper(name) + "_TOKEN"; os.Getenv(variable) != "" {
			want.secret, err = settings.Secret(variable)
		} else {
			want.secret, err = keyring.SecretFile(cmp.Or(os.Getenv(variable+"_FILE"), state.TokenFile(name)), Prefix)
		}
		if err != nil {
			return nil, fmt.Errorf("the %s token: %w", name, err)
		}
		all = append(all, want)
	}
	for _, channel := range slices.Sorted(maps.Keys(channels)) {
		name := settings.ChannelTokenName(channel)
		variable := "APPROVALD_" + strings.ToUpper(strings.NewReplacer("-", "_", "/", "_", ".", "_").Replace(name)) + "_TOKEN_FILE"
		secret, err := keyring.SecretFile(cmp.Or(channels[channel].TokenFile, os.Getenv(variable), state.TokenFile(name)), Prefix)
		if err != nil {
			return nil, fmt.Errorf("the %s token: %w", name, err)
		}
		all = append(all, builtIn{&pb.Token{Name: name, Role: pb.TokenRole_TOKEN_ROLE_CHANNEL, Channel: channel, BuiltIn: true}, secret})
	}
	return all, nil
}
