package identity

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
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
	token  *store.Token
	secret string
	// missing is set by PeekBuiltIns for a token whose file would be generated.
	missing bool
}

// Sync brings the ledger in step with the built-in tokens. A changed secret replaces the old one, and a channel that
// has left the configuration loses its tokens; hadChannels are those of the last one. It returns the names whose
// secret has been revoked, and stays so.
func (s *Tokens) Sync(tx *ledger.Tx, wanted []BuiltIn, hadChannels []string) (revoked []string, err error) {
	if err := s.endRemovedChannels(tx, wanted, hadChannels); err != nil {
		return nil, err
	}
	for _, want := range wanted {
		isRevoked, err := s.syncOne(tx, want)
		if err != nil {
			return nil, err
		}
		if isRevoked {
			revoked = append(revoked, want.token.Name)
		}
	}
	return revoked, nil
}

// secretHash needs no key, so a ledger with another key can still recognize a revoked secret by it.
// It is stored only once the secret is worth nothing.
func secretHash(secret string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte("approvald revoked token "+secret)))
}

func (s *Tokens) syncOne(tx *ledger.Tx, want BuiltIn) (revoked bool, _ error) {
	hash := secretHash(want.secret)
	s.builtInHashes[s.digest(want.secret)] = hash
	same, err := s.withSecret(tx, want)
	if err != nil {
		return false, err
	}
	revoked, err = store.SecretIsRevoked(tx, hash)
	switch {
	case err != nil:
		return false, err
	case same == nil:
		return revoked, s.replace(tx, want, revoked)
	case same.Revoked != 0:
		// A ledger of an older release has the revocation without the hash.
		return true, errors.Join(store.AddRevokedSecret(tx, hash), s.removeNamed(tx, same.Name))
	case revoked:
		return true, s.revoke(tx, same)
	}
	return false, nil
}

// withSecret returns the token that has a built-in token's secret, or nil, and refuses another token's.
func (s *Tokens) withSecret(q ledger.Querier, want BuiltIn) (*store.Token, error) {
	digest := s.digest(want.secret)
	same, err := store.TokenByDigest(q, digest[:])
	if same != nil && same.Name != want.token.Name {
		return same, sharedSecret(want.token.Name, same.Name)
	}
	return same, err
}

func sharedSecret(name, other string) error {
	return fmt.Errorf("the %s token has the same secret as the %s token; give each its own", name, other)
}

func (s *Tokens) endRemovedChannels(tx *ledger.Tx, wanted []BuiltIn, hadChannels []string) error {
	live, err := store.LiveTokens(tx)
	for _, token := range live {
		switch {
		case token.Channel == "" || hasChannel(wanted, token.Channel):
		case token.BuiltIn:
			err = errors.Join(err, s.record(tx, journal.TokenRemoved, token), s.drop(tx, token), s.endGrantsMadeWith(tx, token))
		case slices.Contains(hadChannels, token.Channel):
			err = errors.Join(err, s.revoke(tx, token))
		}
	}
	return err
}

// drop deletes a built-in token rather than revoking it, so that undoing a setting brings its file back into use.
func (s *Tokens) drop(tx *ledger.Tx, token *store.Token) error {
	if err := store.DeleteToken(tx, token.ID); err != nil {
		return err
	}
	return s.takeOutOfUse(tx, token)
}

// removeNamed ends a live token whose secret is no longer in its file, such as one that a restore has brought back.
func (s *Tokens) removeNamed(tx *ledger.Tx, name string) error {
	old, err := store.LiveTokenNamed(tx, name)
	if old == nil {
		return err
	}
	return errors.Join(s.record(tx, journal.TokenRemoved, old), s.drop(tx, old))
}

// replace takes in a secret that the ledger has not seen, in place of the live token of that name.
func (s *Tokens) replace(tx *ledger.Tx, want BuiltIn, revoked bool) error {
	old, err := store.LiveTokenNamed(tx, want.token.Name)
	if err != nil {
		return err
	}
	what := journal.TokenCreated
	if old != nil {
		what = journal.TokenRotated
		if err := s.drop(tx, old); err != nil {
			return err
		}
	}
	if revoked {
		what, want.token.Revoked = journal.TokenRevoked, tx.Now
	}
	return s.insert(tx, what, want.token, want.secret)
}

// Check returns what would make Sync fail, and changes nothing.
func (s *Tokens) Check(q ledger.Querier, found []BuiltIn) error {
	for _, want := range found {
		same, err := s.withSecret(q, want)
		// A renamed channel may keep its token file, because Sync drops the old name first.
		renamed := same != nil && same.BuiltIn && same.Revoked == 0 && same.Channel != "" && !hasChannel(found, same.Channel)
		if err != nil && !renamed {
			return err
		}
	}
	return nil
}

// FirstDiffering names a built-in token that is in use with another secret than its own, or returns "".
// One whose file is missing counts unless mayRenew is set.
func FirstDiffering(q ledger.Querier, key *keyring.Key, own []BuiltIn, mayRenew bool) (string, error) {
	for _, one := range own {
		if one.missing && mayRenew {
			continue
		}
		live, err := store.LiveTokenNamed(q, one.token.Name)
		if err != nil {
			return "", err
		}
		if digest := tokenDigest(key, one.secret); live != nil && !bytes.Equal(live.Digest, digest[:]) {
			return one.token.Name, nil
		}
	}
	return "", nil
}

func hasChannel(all []BuiltIn, channel string) bool {
	return slices.ContainsFunc(all, func(one BuiltIn) bool { return one.token.Channel == channel })
}

// ReadBuiltIns reads the token files and the environment's token variables, generating the files that are missing.
func ReadBuiltIns(state settings.State, variables map[string]string, channels map[string]config.Channel) ([]BuiltIn, error) {
	return readBuiltIns(state, variables, channels, func(path string) (string, error) { return keyring.SecretFile(path, TokenPrefix) })
}

// PeekBuiltIns is ReadBuiltIns without writing: a missing file stands for a new secret.
func PeekBuiltIns(state settings.State, variables map[string]string, channels map[string]config.Channel) ([]BuiltIn, error) {
	invented := map[string]bool{}
	all, err := readBuiltIns(state, variables, channels, func(path string) (string, error) {
		secret, err := settings.ReadSecret(path)
		if errors.Is(err, fs.ErrNotExist) {
			secret, err = keyring.NewSecret(TokenPrefix), nil
			invented[secret] = true
		}
		return secret, err
	})
	for i := range all {
		all[i].missing = invented[all[i].secret]
	}
	return all, err
}

func readBuiltIns(state settings.State, variables map[string]string, channels map[string]config.Channel, readFile func(path string) (string, error)) ([]BuiltIn, error) {
	var all []BuiltIn
	for _, name := range slices.Sorted(maps.Keys(builtInRoles)) {
		want := BuiltIn{token: &store.Token{Name: name, Role: builtInRoles[name], BuiltIn: true}}
		if want.token.Role == pb.TokenRole_TOKEN_ROLE_AGENT {
			want.token.AgentID = DefaultAgent
		}
		var err error
		if variable := settings.TokenVariable(name); variables[variable] != "" {
			want.secret, err = settings.SecretFrom(variable, variables[variable], variables[variable+"_FILE"])
		} else {
			want.secret, err = readFile(cmp.Or(variables[variable+"_FILE"], state.TokenFile(name)))
		}
		if err != nil {
			return nil, fmt.Errorf("the %s token: %w", name, err)
		}
		all = append(all, want)
	}
	for _, channel := range slices.Sorted(maps.Keys(channels)) {
		name := settings.ChannelTokenName(channel)
		variable := settings.TokenVariable(name) + "_FILE"
		secret, err := readFile(cmp.Or(channels[channel].TokenFile, variables[variable], state.TokenFile(name)))
		if err != nil {
			return nil, fmt.Errorf("the %s token: %w", name, err)
		}
		all = append(all, BuiltIn{token: &store.Token{Name: name, Role: pb.TokenRole_TOKEN_ROLE_CHANNEL, Channel: channel, BuiltIn: true}, secret: secret})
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
