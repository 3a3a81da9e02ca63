package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/signin"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/webhooks"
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

// lastEpoch is the file that says when this state directory's approvald was last the active one.
const lastEpoch = "last-epoch"

func (o Options) noteActive(epoch int64) error {
	// Without it the tokens are only checked more strictly, so a full disk need not stop a takeover.
	_ = os.WriteFile(o.State.Path(lastEpoch), fmt.Appendln(nil, epoch), 0o600)
	return o.noteDatabase()
}

// checkTakeover keeps a machine that has been away from bringing back a token that has been replaced on another.
// On the machine that was last active, a changed token file is a rotation, as it is on SQLite.
func (o Options) checkTakeover(q ledger.Querier) error {
	epoch, err := store.LastEpoch(q)
	if own, _ := os.ReadFile(o.State.Path(lastEpoch)); epoch == 0 || string(own) == fmt.Sprintln(epoch) {
		return err
	}
	return o.checkTokens(q, true)
}

// checkInStep says how a takeover by this standby would fail, or change what is in force.
func (o Options) checkInStep(q ledger.Querier) error {
	if err := o.checkTokens(q, false); err != nil {
		return err
	}
	outline, err := store.ConfigOutline(q)
	if err != nil {
		return err
	}
	own, digests, err := o.loadConfigAfter(outline)
	if err != nil {
		return err
	}
	inForce, err := store.ConfigDigests(q)
	if err != nil {
		return err
	}
	if changed := digests.ChangedSince(inForce); len(changed) > 0 {
		return fmt.Errorf("%s differs from the configuration in force, in %s", o.Shared.ConfigPath(o.State), strings.Join(changed, ", "))
	}
	return o.checkSecretFiles(own)
}

// checkSecretFiles reads the files that a configuration names.
func (o Options) checkSecretFiles(c *config.Config) error {
	if _, err := webhooks.Read(c.Webhooks); err != nil {
		return err
	}
	_, err := signin.NewProvider(c.OIDC, o.Site)
	return err
}

// watchDatabase exports the number of standbys.
func (d *Daemon) watchDatabase() {
	if d.Database == nil {
		return
	}
	d.registry.MustRegister(prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "approvald_standbys", Help: "How many approvalds stand by, as the active one sees them."},
		func() float64 {
			ctx, cancel := context.WithTimeout(d.running, 2*time.Second)
			defer cancel()
			server, _ := ledger.DescribeServer(d.ledger.Reader(ctx)) // none can take over a database that does not answer
			return float64(server.Standbys)
		}))
}

// databaseStatus is nil on SQLite.
func (d *Daemon) databaseStatus(ctx context.Context) (status *pb.DatabaseStatus, _ error) {
	if d.Database == nil {
		return status, nil
	}
	server, err := ledger.DescribeServer(d.ledger.Reader(ctx))
	return &pb.DatabaseStatus{
		Description: d.Database.String(), Standbys: server.Standbys, Fsync: server.Fsync, Replicas: server.Replicas, Synchronous: server.Synchronous,
	}, err
}

// checkCouldTakeOver finds now what would otherwise stop a standby only when it is needed.
// It is not ready to tell while the active approvald is in its very first start.
func (o Options) checkCouldTakeOver(q ledger.Querier) (ready bool, _ error) {
	tokens, err := store.Tokens(q)
	if len(tokens) == 0 {
		return false, err
	}
	if err := o.checkTokens(q, false); err != nil {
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

// checkTokens refuses a key or a built-in token that is not the ledger's. With mayRenew, a token's file may be missing.
func (o Options) checkTokens(q ledger.Querier, mayRenew bool) error {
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
	name, err := identity.FirstDiffering(q, key, own, mayRenew)
	if name != "" {
		return SettingsError{fmt.Errorf("the %s token here is not the one in use; copy %s from the machine that is, or last was, active. "+
			"If that is lost, delete the token's file to get a new one", name, o.State.Path("tokens"))}
	}
	return err
}
