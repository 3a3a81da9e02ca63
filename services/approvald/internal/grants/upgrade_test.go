package grants

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Each grant is named after its maker. A pruned one has lost its approval, and so all but the maker's name.
const grantsAtVersion41 = `
INSERT INTO tokens VALUES ('t1', x'01', 'admin', 'admin', '', '', 1, 1, 0), ('t2', x'02', 'lost', 'admin', '', '', 0, 1, 4e12),
	('t3', x'03', 'channel-qq', 'channel', '', 'qq', 1, 1, 0);
CREATE TEMP TABLE d (id, name, scopes, revoked);
INSERT INTO d VALUES ('phone', 'Phone', 'operator.approvals', 0), ('desk', 'Desk', 'operator.admin', 0), ('stolen', 'Old', 'operator.approvals', 4e12);
INSERT INTO devices SELECT id, '', json_object('displayName', name), '', scopes, '', '', 1, 1, 1 FROM d;
INSERT INTO device_tokens SELECT id, 'operator', '', scopes, 0, 1, 0, revoked, 0 FROM d;
INSERT INTO enrolments VALUES ('', 'phone', 'ana', 1), ('qq', '2', 'ben', 1);
CREATE TEMP TABLE g (id, name, kind, resolver, surface);
INSERT INTO g VALUES ('admin', 'admin', 'token', 't1', 'terminal'), ('admin pruned', 'admin', '', '', ''),
	('ana', 'ana', 'device', 'phone', 'page'), ('ana pruned', 'ana', '', '', ''),
	('ben', 'ben', 'channel', 'qq:default', 'qq'), ('ben pruned', 'ben', '', '', ''),
	('desk', 'client “Desk”', 'device', 'desk', 'cli'), ('desk pruned', 'client “Desk”', '', '', ''),
	('revoked token', 'lost', 'token', 't2', 'api'), ('revoked token pruned', 'lost', '', '', ''),
	('revoked device', 'client “Old”', 'device', 'stolen', 'cli'), ('revoked device pruned', 'client “Old”', '', '', ''),
	('removed device', 'ana', 'device', 'gone', 'page'), ('removed device pruned', 'client “Gone”', '', '', ''),
	('removed person', 'cy', 'channel', 'qq:default', 'qq'), ('removed person pruned', 'cy', '', '', '');
INSERT INTO grants (grant_id, requester, digest, risks, viewers_json, grant_json, expires_at_ms)
	SELECT id, 'token:agent', x'00', 0, '["reviewer:ana"]',
		json_object('approvalId', id, 'kind', 'KIND_EXEC', 'createdBy', name, 'createTime', '2026-01-02T03:04:05.678Z'), 0 FROM g;
INSERT INTO operator_approvals SELECT id, 'ref ' || id, 'exec', 'allowed', x'00', '', '', 'null', '{}', '', '', 'agent', 'null', 'null', 1, 1, 9, 2,
	'allow-always', '', 'user', 2, kind, resolver, name, surface, id, 0, '', '{}' FROM g WHERE kind <> '';
PRAGMA application_id = 0x41505644;
PRAGMA user_version = 41`

func upgradedLedger(t *testing.T) *ledger.Ledger {
	path := filepath.Join(t.TempDir(), "ledger.db")
	db, err := sql.Open("sqlite3", path+"?_synchronous=OFF")
	require.NoError(t, err)
	files, err := filepath.Glob("../ledger/migrations/*.sql")
	require.NoError(t, err)
	for _, file := range files {
		if filepath.Base(file) < "0042" {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			_, err = db.Exec(string(text))
			require.NoError(t, err)
		}
	}
	_, err = db.Exec(grantsAtVersion41)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	l, err := ledger.Open(path, time.Now)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return l
}

func TestGrantsFromBeforeMakersWereStoredEndWithTheirMakersToo(t *testing.T) {
	l := upgradedLedger(t)
	key, nobody := keyring.New("key"), access.NewRoster(nil)
	entries, err := journal.Open(t.Context(), l, key, nobody, filepath.Join(t.TempDir(), "head"))
	require.NoError(t, err)
	defer entries.Close()
	service := New(l, entries, key, nobody)
	roster := access.NewRoster(map[access.Identity]string{{ID: "phone"}: "ana", {Channel: "qq", ID: "2"}: "ben"})
	routeTo := func(names ...string) func(*ledger.Tx) error {
		return func(tx *ledger.Tx) error {
			return service.Review(tx, &config.Config{Routes: []config.Route{{Reviewers: names}}}, roster)
		}
	}
	revoke := func(credential string) func(*ledger.Tx) error {
		return func(tx *ledger.Tx) error { return service.EndMadeWith(tx, credential) }
	}
	for _, step := range []struct {
		change func(*ledger.Tx) error
		left   []string
	}{
		{routeTo("ana", "ben", "cy"), []string{"admin", "ana", "ben", "desk"}},
		{routeTo("ana"), []string{"admin", "ana", "desk"}},
		{revoke(access.DeviceKey("phone")), []string{"admin", "desk"}},
		{revoke(access.DeviceKey("desk")), []string{"admin"}},
		{revoke(access.TokenNameKey("admin")), nil},
	} {
		require.NoError(t, l.Write(step.change))
		live, err := ledger.All(l.Reader(t.Context()), ledger.Column[string], `SELECT grant_id FROM grants WHERE revoked_at_ms = 0`)
		require.NoError(t, err)
		var want []string
		for _, maker := range step.left {
			want = append(want, maker, maker+" pruned")
		}
		assert.ElementsMatch(t, want, live)
	}
}
