package daemon

import (
	"errors"
	"fmt"
	"os"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

var errMoved = SettingsError{errors.New("this database's ledger has been copied to SQLite, and may be out of date; " +
	"unset APPROVALD_DATABASE_URL, or bring it back with `approvalctl ledger copy --to postgres`")}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkStateDir makes the state directory, and refuses one whose ledger is in the other engine.
// A forgotten or a stray setting must not start a second, empty installation.
func (o Options) checkStateDir() error {
	if err := os.MkdirAll(string(o.State), 0o700); err != nil {
		return fmt.Errorf("cannot make the state directory (%w); set APPROVALD_STATE_DIR to one that this user can write", err)
	}
	switch {
	case o.Database == nil && o.State.UsesDatabase():
		return SettingsError{fmt.Errorf("the ledger of %s is in PostgreSQL; set APPROVALD_DATABASE_URL, and to leave PostgreSQL, run `approvalctl ledger copy --to sqlite` with it", o.State)}
	case o.Database != nil && exists(o.State.Ledger()):
		return SettingsError{fmt.Errorf("APPROVALD_DATABASE_URL is set, but there is a ledger in %s; move it with `approvalctl ledger copy --to postgres`, or unset the variable", o.State.Ledger())}
	}
	return nil
}

// noteDatabase leaves the file by which State.UsesDatabase knows.
func (o Options) noteDatabase() error {
	if o.State.UsesDatabase() {
		return nil
	}
	return os.WriteFile(o.State.DatabaseNote(), []byte("The ledger is in "+o.Database.String()+".\n"), 0o600)
}

// checkCouldTakeOver finds now what would otherwise stop a standby only when it is needed.
// It is not ready to tell while the active approvald is in its very first start.
func (o Options) checkCouldTakeOver(q ledger.Querier) (ready bool, _ error) {
	tokens, err := store.Tokens(q)
	if len(tokens) == 0 {
		return false, err
	}
	if err := o.checkTokens(q); err != nil {
		return false, err
	}
	outline, err := store.ConfigOutline(q)
	if err != nil {
		return false, err
	}
	if _, _, err := o.loadConfigAfter(outline); err != nil {
		return false, SettingsError{err}
	}
	return true, o.noteDatabase()
}

// checkTokens refuses a key or a built-in token that is not the ledger's.
func (o Options) checkTokens(q ledger.Querier) error {
	known, err := store.KeyFingerprint(q)
	if err != nil {
		return err
	}
	key, _, err := o.loadKey(known)
	if err != nil {
		return err
	}
	loaded, err := config.Load(o.Shared.ConfigPath(o.State))
	if err != nil {
		return SettingsError{err}
	}
	own, err := identity.PeekBuiltIns(o.State, o.TokenVariables, loaded.Channels)
	if err != nil {
		return SettingsError{err}
	}
	name, err := identity.FirstDiffering(q, key, own)
	if name != "" {
		return SettingsError{fmt.Errorf("the %s token here is not the one in use; copy %s from the machine that is, or last was, active", name, o.State.Path("tokens"))}
	}
	return err
}
