package store

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Token is a bearer token, without its secret.
type Token struct {
	ID, Name, AgentID, Channel string
	Digest                     []byte
	Role                       pb.TokenRole
	BuiltIn                    bool
	Created, Revoked           timestamp.Millis
	Owner                      string
	Expires                    timestamp.Due
	// SignedIn marks one that its owner got by signing in through the provider.
	SignedIn bool
}

var tokenColumns = columnsOf(func(t *Token) []column {
	return []column{
		{"token_id", &t.ID}, {"digest", &t.Digest}, {"name", &t.Name}, {"role", word(&t.Role)}, {"agent_id", &t.AgentID},
		{"channel", &t.Channel}, {"built_in", &t.BuiltIn}, {"created_at_ms", &t.Created}, {"revoked_at_ms", &t.Revoked},
		{"owner", &t.Owner}, {"expires_at_ms", &t.Expires}, {"signed_in", &t.SignedIn},
	}
})

var selectTokens = tokenColumns.from("tokens")

// InsertToken stores a token, and reports whether its name was free.
func InsertToken(tx *ledger.Tx, t *Token) (bool, error) {
	return changed(tx.Change(tokenColumns.insert("tokens")+`ON CONFLICT DO NOTHING`, tokenColumns.values(t)...))
}

// Tokens returns every token, by name.
func Tokens(q ledger.Querier) ([]*Token, error) {
	return tokenColumns.all(q, selectTokens+`ORDER BY name, created_at_ms`)
}

// LiveTokens returns the tokens that have not been revoked.
func LiveTokens(q ledger.Querier) ([]*Token, error) {
	return tokenColumns.all(q, selectTokens+`WHERE revoked_at_ms = 0`)
}

// LiveTokensOf returns a person's tokens that have not been revoked.
func LiveTokensOf(q ledger.Querier, owner string) ([]*Token, error) {
	return tokenColumns.all(q, selectTokens+`WHERE owner = ?1 AND revoked_at_ms = 0 ORDER BY name`, owner)
}

// LiveTokenNamed returns the token of that name that has not been revoked, or nil.
func LiveTokenNamed(q ledger.Querier, name string) (*Token, error) {
	return tokenColumns.one(q, selectTokens+`WHERE name = ?1 AND revoked_at_ms = 0`, name)
}

// TokenByDigest returns the token with that secret, or nil.
func TokenByDigest(q ledger.Querier, digest []byte) (*Token, error) {
	return tokenColumns.one(q, selectTokens+`WHERE digest = ?1`, digest)
}

// FindToken returns the token with that id, or else the live or last revoked one of that name, or nil.
func FindToken(q ledger.Querier, idOrName string) (*Token, error) {
	return tokenColumns.one(q, selectTokens+`WHERE ?1 IN (token_id, name) ORDER BY token_id = ?1 DESC, revoked_at_ms = 0 DESC, revoked_at_ms DESC LIMIT 1`, idOrName)
}

// RevokeToken ends a token for good.
func RevokeToken(tx *ledger.Tx, id string) error {
	_, err := tx.Change(`UPDATE tokens SET revoked_at_ms = ?2 WHERE token_id = ?1`, id, tx.Now)
	return err
}

// DeleteToken forgets a token.
func DeleteToken(tx *ledger.Tx, id string) error {
	_, err := tx.Change(`DELETE FROM tokens WHERE token_id = ?1`, id)
	return err
}

// AddRevokedSecret notes the hash of a revoked token's secret.
func AddRevokedSecret(tx *ledger.Tx, hash string) error {
	_, err := tx.Exec(`INSERT INTO revoked_secrets (hash) VALUES (?1) ON CONFLICT DO NOTHING`, hash)
	return err
}

// SecretIsRevoked reports whether AddRevokedSecret has been given this hash.
func SecretIsRevoked(q ledger.Querier, hash string) (bool, error) {
	return ledger.One(q, ledger.Column[bool], `SELECT TRUE FROM revoked_secrets WHERE hash = ?1`, hash)
}
