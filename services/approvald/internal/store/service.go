package store

import (
	"errors"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// KeyFingerprint returns what identifies the ledger's key, or nil before the first start.
func KeyFingerprint(q ledger.Querier) ([]byte, error) {
	return ledger.One(q, ledger.Column[[]byte], `SELECT key_fingerprint FROM runtime_epochs ORDER BY epoch DESC LIMIT 1`)
}

// BeginEpoch replaces the last run's epoch with a higher one, and returns that.
func BeginEpoch(tx *ledger.Tx, keyFingerprint []byte) (int64, error) {
	if _, err := tx.Exec(`DELETE FROM runtime_epochs`); err != nil {
		return 0, err
	}
	return ledger.One(tx, ledger.Column[int64], `INSERT INTO runtime_epochs (started_at_ms, key_fingerprint) VALUES (?1, ?2) RETURNING epoch`, tx.Now, keyFingerprint)
}

// Probe makes a change and takes it back, because an empty commit succeeds even on a full disk.
func Probe(tx *ledger.Tx) error {
	const shift = `UPDATE runtime_epochs SET started_at_ms = started_at_ms + ?1`
	if _, err := tx.Exec(shift, 1); err != nil {
		return err
	}
	_, err := tx.Exec(shift, -1)
	return err
}

// ConfigOutline returns the outline of the configuration that was last in force.
func ConfigOutline(q ledger.Querier) (config.Outline, error) {
	return ledger.One(q, func(row ledger.Row) (outline config.Outline, err error) {
		err = row.Scan(ledger.JSON(&outline))
		return outline, err
	}, `SELECT outline_json FROM config_in_force`)
}

// ConfigDigests returns the digests of the configuration that was last in force.
func ConfigDigests(q ledger.Querier) (config.Digests, error) {
	return ledger.One(q, func(row ledger.Row) (digests config.Digests, err error) {
		err = row.Scan(&digests.File, ledger.JSON(&digests.Sections))
		return digests, err
	}, `SELECT file_digest, sections_json FROM config_in_force`)
}

// SaveConfig notes which configuration is in force.
func SaveConfig(tx *ledger.Tx, outline config.Outline, digests config.Digests) error {
	_, err := tx.Change(`INSERT INTO config_in_force (id, outline_json, file_digest, sections_json) VALUES (1, ?1, ?2, ?3)
		ON CONFLICT (id) DO UPDATE SET outline_json = ?1, file_digest = ?2, sections_json = ?3`, ledger.JSON(&outline), digests.File, ledger.JSON(&digests.Sections))
	return err
}

// KnownNames looks up what a configuration's names can stand for. It also reads a ledger that has not been migrated.
func KnownNames(q ledger.Querier, c *config.Config) (known config.Known, err error) {
	names := func(query string, args ...any) []string {
		found, failure := ledger.All(q, ledger.Column[string], query, args...)
		err = errors.Join(err, failure)
		return found
	}
	known.Reviewers = names(`SELECT DISTINCT reviewer FROM enrolments`)
	// A check before an upgrade meets a ledger whose tokens have no owners yet.
	owners, _ := ledger.All(q, ledger.Column[string], `SELECT owner FROM tokens WHERE role = 'reviewer' AND revoked_at_ms = 0`)
	known.Reviewers = append(known.Reviewers, owners...)
	known.Devices = names(`SELECT device_id FROM devices`)
	known.Agents = names(`SELECT agent_id FROM tokens WHERE agent_id <> '' AND revoked_at_ms = 0`)
	// A gateway client names its agent itself, and has no token for it. Its sessions show it, through an index.
	for _, route := range c.Routes {
		for _, agent := range route.Match.Agents {
			known.Agents = append(known.Agents, names(`SELECT ?1 FROM operator_approvals WHERE source_session_key <> ''
				AND source_session_key BETWEEN 'agent:' || ?1 || ':' AND 'agent:' || ?1 || ';' LIMIT 1`, agent)...)
		}
	}
	return known, err
}

// CountBrowsersWithPush returns how many push subscriptions there are.
func CountBrowsersWithPush(q ledger.Querier) (int32, error) {
	return ledger.One(q, ledger.Column[int32], `SELECT count(*) FROM push_subscriptions`)
}

// CountSettledBefore returns how many approvals were settled before cutoff, in a ledger of any format.
func CountSettledBefore(q ledger.Querier, cutoff timestamp.Millis) (int, error) {
	return ledger.One(q, ledger.Column[int], `SELECT count(*) FROM operator_approvals WHERE resolved_at_ms > 0 AND resolved_at_ms < ?1`, cutoff)
}
