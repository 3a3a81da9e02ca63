package tokens

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// DefaultAgent is the agent id of the generated agent token.
const DefaultAgent = "main"

var builtInRoles = map[string]pb.TokenRole{
	"admin":   pb.TokenRole_TOKEN_ROLE_ADMIN,
	"agent":   pb.TokenRole_TOKEN_ROLE_AGENT,
	"edge":    pb.TokenRole_TOKEN_ROLE_EDGE,
	"gateway": pb.TokenRole_TOKEN_ROLE_GATEWAY,
	"runtime": pb.TokenRole_TOKEN_ROLE_RUNTIME,
}

// BuiltIn is a token that approvald generates or is given by a setting.
type BuiltIn struct {
	token  *pb.Token
	secret string
}

// Sync brings the ledger in step with the built-in tokens. A changed secret replaces the old one, and a channel that
// has left the configuration loses its tokens; hadChannels are those of the last one. It returns the names whose
// secret has been revoked, and stays so.
func (s *Store) Sync(tx *ledger.Tx, wanted []BuiltIn, hadChannels []string) (revoked []string, err error) {
	if err := s.endRemovedChannels(tx, wanted, hadChannels); err != nil {
		return nil, err
	}
	for _, want := range wanted {
		same, err := s.withSecret(tx, want)
		switch {
		case err != nil:
		case same.Token == nil:
			err = s.replace(tx, want)
		case same.RevokeTime != nil:
			revoked = append(revoked, same.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return revoked, nil
}

// withSecret returns the row that has a built-in token's secret, if any, and refuses another token's.
func (s *Store) withSecret(q ledger.Querier, want BuiltIn) (row, error) {
	digest := s.digest(want.secret)
	same, err := ledger.One(q, scanRow, selectTokens+` WHERE digest = ?`, digest[:])
	if same.Token != nil && same.Name != want.token.Name {
		return same, sharedSecret(want.token.Name, same.Name)
	}
	return same, err
}

func sharedSecret(name, other string) error {
	return fmt.Errorf("the %s token has the same secret as the %s token; give each its own", name, other)
}

func (s *Store) endRemovedChannels(tx *ledger.Tx, wanted []BuiltIn, hadChannels []string) error {
	live, err := ledger.All(tx, scanRow, selectTokens+` WHERE channel <> '' AND revoked_at_ms = 0`)
	for _, token := range live {
		switch {
		case hasChannel(wanted, token.Channel):
		case token.BuiltIn:
			err = errors.Join(err, s.drop(tx, token), s.endGrantsMadeWith(tx, token))
		case slices.Contains(hadChannels, token.Channel):
			err = errors.Join(err, s.revoke(tx, token))
		}
	}
	return err
}

// drop deletes a built-in token rather than revoking it, so that undoing a setting brings its file back into use.
func (s *Store) drop(tx *ledger.Tx, token row) error {
	if _, err := tx.Exec(`DELETE FROM tokens WHERE token_id = ?`, token.Id); err != nil {
		return err
	}
	return s.expel(tx, token)
}

func (s *Store) replace(tx *ledger.Tx, want BuiltIn) error {
	old, err := ledger.One(tx, scanRow, selectTokens+` WHERE name = ? AND revoked_at_ms = 0`, want.token.Name)
	if err == nil && old.Token != nil {
		err = s.drop(tx, old)
	}
	if err != nil {
		return err
	}
	_, err = s.insert(tx, want.token, want.secret)
	return err
}

// Check returns what would make Sync fail, and changes nothing.
func (s *Store) Check(q ledger.Querier, found []BuiltIn) error {
	for _, want := range found {
		same, err := s.withSecret(q, want)
		// A renamed channel may keep its token file, because Sync drops the old name first.
		renamed := same.GetBuiltIn() && same.GetRevokeTime() == nil && same.GetChannel() != "" && !hasChannel(found, same.GetChannel())
		if err != nil && !renamed {
			return err
		}
	}
	return nil
}

func hasChannel(all []BuiltIn, channel string) bool {
	return slices.ContainsFunc(all, func(one BuiltIn) bool { return one.token.Channel == channel })
}

// ReadBuiltIns reads the token files and settings, generating the files that are missing.
func ReadBuiltIns(state settings.State, channels map[string]config.Channel) ([]BuiltIn, error) {
	return readBuiltIns(state, channels, func(path string) (string, error) { return keyring.SecretFile(path, Prefix) })
}

// PeekBuiltIns is ReadBuiltIns without writing: a missing file stands for a new secret.
func PeekBuiltIns(state settings.State, channels map[string]config.Channel) ([]BuiltIn, error) {
	return readBuiltIns(state, channels, func(path string) (string, error) {
		secret, err := settings.ReadSecret(path)
		if errors.Is(err, fs.ErrNotExist) {
			return keyring.NewSecret(Prefix), nil
		}
		return secret, err
	})
}

func readBuiltIns(state settings.State, channels map[string]config.Channel, readFile func(path string) (string, error)) ([]BuiltIn, error) {
	var all []BuiltIn
	for _, name := range slices.Sorted(maps.Keys(builtInRoles)) {
		want := BuiltIn{token: &pb.Token{Name: name, Role: builtInRoles[name], BuiltIn: true}}
		if want.token.Role == pb.TokenRole_TOKEN_ROLE_AGENT {
			want.token.AgentId = DefaultAgent
		}
		var err error
		if variable := settings.TokenVariable(name); os.Getenv(variable) != "" {
			want.secret, err = settings.Secret(variable)
		} else {
			want.secret, err = readFile(cmp.Or(os.Getenv(variable+"_FILE"), state.TokenFile(name)))
		}
		if err != nil {
			return nil, fmt.Errorf("the %s token: %w", name, err)
		}
		all = append(all, want)
	}
	for _, channel := range slices.Sorted(maps.Keys(channels)) {
		name := settings.ChannelTokenName(channel)
		variable := settings.TokenVariable(name) + "_FILE"
		secret, err := readFile(cmp.Or(channels[channel].TokenFile, os.Getenv(variable), state.TokenFile(name)))
		if err != nil {
			return nil, fmt.Errorf("the %s token: %w", name, err)
		}
		all = append(all, BuiltIn{&pb.Token{Name: name, Role: pb.TokenRole_TOKEN_ROLE_CHANNEL, Channel: channel, BuiltIn: true}, secret})
	}
	names := map[string]string{}
	for _, want := range all {
		if other, taken := names[want.secret]; taken {
			return nil, sharedSecret(want.token.Name, other)
		}
		names[want.secret] = want.token.Name
	}
	return all, nil
}
