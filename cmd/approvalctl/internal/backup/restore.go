package backup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/atomicfile"
	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/backup"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/sdk"
)

const draftPrefix = ".restoring-"

// superseded are the files that make way. SQLite would replay a journal that was left behind into the restored ledger.
var superseded = []string{backup.Ledger, backup.Ledger + "-wal", backup.Ledger + "-shm", backup.Key}

// Restore returns the restore command.
func Restore() *cobra.Command {
	var replace, check, exporting, confirming, yes bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup into the state directory of a stopped approvald",
		Long: `Put the backup in FILE, or on standard input for -, into the state directory of a stopped approvald.
With APPROVALD_DATABASE_URL it goes on into that database. Nothing changes unless the whole backup is sound, and nothing is deleted.

What was revoked since the backup stays revoked. Where the state directory cannot tell what that is,
as on a new machine, the backup's credentials and grants wait for --confirm.`,
		Example: `  sudo approvalctl restore --replace /var/backups/approvald.tar.gz
  sudo approvalctl restore --confirm
  approvalctl restore --export approvald.tar.gz > approvals.json`,
		Args: func(cmd *cobra.Command, args []string) error {
			if confirming {
				return cli.Args()(cmd, args)
			}
			if yes {
				return cli.Usagef("--yes goes with --confirm")
			}
			return cli.Args("FILE")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if confirming {
				return cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error { return confirm(cmd, client, yes) })(cmd, args)
			}
			source := cmd.InOrStdin()
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				source = file
			}
			if exporting {
				return export(cmd, source)
			}
			if !check {
				return restore(cmd, source, replace)
			}
			taken, err := backup.Read(source, nil)
			if err == nil {
				cli.Stdout(cmd).Linef("The backup of %s is whole.", taken.Format(time.DateTime))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "move the ledger that is there aside")
	cmd.Flags().BoolVar(&check, "check", false, "only check that the backup is whole")
	cmd.Flags().BoolVar(&exporting, "export", false, "only print the backup's history as JSON, however old it is")
	cmd.Flags().BoolVar(&confirming, "confirm", false, "once approvald runs, list the restored credentials and grants and put them in force")
	cmd.Flags().BoolVar(&yes, "yes", false, "with --confirm, do not ask")
	cmd.MarkFlagsMutuallyExclusive("replace", "check", "export", "confirm")
	return cmd
}

func restore(cmd *cobra.Command, source io.Reader, replace bool) error {
	out := cli.Stdout(cmd)
	state, err := cli.Settings().ClientStateDir()
	if err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	dir, err := openStateDir(string(state))
	if err != nil {
		return fmt.Errorf("%w; use sudo, or set APPROVALD_STATE_DIR", err)
	}
	defer dir.Close()
	lock, err := dir.create(backup.Ledger+".lock", 0)
	if err != nil {
		return err
	}
	defer lock.Close()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return fmt.Errorf("approvald is running on %s; stop it first", state)
	}
	inDatabase := cli.Settings().HasDatabase()
	if state.UsesDatabase() && !inDatabase {
		return cli.Exit(cli.ExitSettings, fmt.Errorf("the ledger of %s is in PostgreSQL; set %s as approvald has it", state, settings.DatabaseVariable))
	}
	if len(dir.present()) > 0 && !replace {
		return fmt.Errorf("%s has a ledger already; give --replace to move that aside", state)
	}
	defer dir.removeDrafts()
	taken, err := dir.unpack(source)
	if err != nil {
		return err
	}
	if inDatabase && replace && !slices.Contains(dir.present(), backup.Ledger) {
		if _, err := forecastOf(cmd.Context(), state.Path(draftPrefix+backup.Ledger), state.Revocations()); err != nil {
			return err
		}
		// As a file, the ledger that makes way can be kept, and tells what has been revoked since the backup.
		if err := moveLedger(cmd, state, "--if-any", "sqlite"); err != nil {
			return err
		}
	}
	forecast, err := forecastOf(cmd.Context(), state.Path(draftPrefix+backup.Ledger), state.Revocations())
	if err != nil {
		return err
	}
	// Even an empty record tells approvald that a ledger of an older release has been restored, and not just upgraded.
	record, err := dir.create(filepath.Base(state.Revocations()), 0)
	if err != nil {
		return err
	}
	if err := cmp.Or(record.Close(), atomicfile.Sync(string(state))); err != nil {
		return err
	}
	if present := dir.present(); len(present) > 0 {
		aside, err := dir.moveAside(present)
		if err != nil {
			return err
		}
		out.Linef("Moved the previous ledger and key to %s.", state.Path(aside))
	}
	for _, name := range backup.Members {
		if err := dir.Rename(draftPrefix+name, name); err != nil {
			return err
		}
	}
	if err := atomicfile.Sync(string(state)); err != nil {
		return err
	}
	out.Linef("Restored the backup of %s into %s.", taken.Format(time.DateTime), state)
	if inDatabase {
		lock.Close()
		if err := moveLedger(cmd, state, "postgres"); err != nil {
			return fmt.Errorf("%w. To finish the restore, run `approvalctl ledger copy --to postgres`", err)
		}
	}
	if forecast.Pruned > 0 {
		out.Linef("Approvals over 30 days old, which approvald deletes ten minutes after it starts: %d.", forecast.Pruned)
		out.Linef("The backup keeps them, and `approvalctl restore --export FILE` prints them.")
	}
	if forecast.Held {
		out.Linef("Nothing here tells what was revoked since, so its credentials and grants wait for you.")
		out.Linef("Start approvald, then run `approvalctl restore --confirm`.")
	} else {
		out.Linef("What was revoked since stays revoked. Start approvald.")
	}
	return nil
}

// stateDir lets root work in the service's directory: no link leads out of it, and new files go to its owner.
type stateDir struct {
	*os.Root
	uid, gid int
}

func openStateDir(path string) (*stateDir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	dir := &stateDir{uid: -1, gid: -1}
	if owner := info.Sys().(*syscall.Stat_t); os.Geteuid() == 0 {
		dir.uid, dir.gid = int(owner.Uid), int(owner.Gid)
	}
	dir.Root, err = os.OpenRoot(path)
	return dir, err
}

func (d *stateDir) create(name string, flags int) (*os.File, error) {
	file, err := d.OpenFile(name, os.O_CREATE|os.O_RDWR|flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Chown(d.uid, d.gid); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// unpack writes the members under draft names.
func (d *stateDir) unpack(source io.Reader) (taken time.Time, err error) {
	d.removeDrafts()
	drafts := map[string]io.Writer{}
	for _, name := range backup.Members {
		draft, createErr := d.create(draftPrefix+name, os.O_EXCL)
		if createErr != nil {
			return taken, createErr
		}
		defer func() { err = cmp.Or(err, draft.Sync(), draft.Close()) }()
		drafts[name] = draft
	}
	return backup.Read(source, drafts)
}

// present lists the superseded files that are there.
func (d *stateDir) present() []string {
	return slices.DeleteFunc(slices.Clone(superseded), func(name string) bool {
		_, err := d.Lstat(name)
		return errors.Is(err, fs.ErrNotExist)
	})
}

func (d *stateDir) removeDrafts() {
	for _, name := range backup.Members {
		_ = d.Remove(draftPrefix + name)
	}
}

func (d *stateDir) moveAside(names []string) (aside string, err error) {
	aside = "replaced-" + time.Now().UTC().Format("20060102T150405.000Z")
	if err := d.Mkdir(aside, 0o700); err != nil {
		return "", err
	}
	for _, name := range names {
		if err := d.Rename(name, filepath.Join(aside, name)); err != nil {
			return "", err
		}
	}
	return aside, d.Lchown(aside, d.uid, d.gid)
}
