// Package backup is `approvalctl backup` and `approvalctl restore`.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/atomicfile"
	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/backup"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Command returns the backup command.
func Command() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the ledger and its key while approvald runs",
		Long: `Save the ledger and its key to FILE, or to standard output for -, while approvald runs.
FILE gets mode 0600, and an earlier backup there is replaced only by a whole new one.`,
		Example: "  sudo approvalctl backup /var/backups/approvald.tar.gz",
		Args:    cli.Args("FILE"),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			// An interrupted backup must not leave half a file with the key in it.
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			if args[0] != "-" {
				if err := save(ctx, client, args[0]); err != nil {
					return err
				}
				cli.Stdout(cmd).Linef("Saved the ledger and its key to %s. Keep it as safe as the admin token.", args[0])
				return nil
			}
			if cli.Stdout(cmd).IsTerminal() {
				return cli.Usagef("a backup is not text; name a file, or redirect the output")
			}
			return download(ctx, client, cmd.OutOrStdout())
		}),
	}
}

func save(ctx context.Context, client *sdk.Client, path string) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if err := checkReplaceable(path); err != nil {
		return err
	}
	draft, err := renameio.TempFile(filepath.Dir(path), path)
	if err != nil {
		return fmt.Errorf("cannot write in %s (%w); choose a directory that exists and that you may write", filepath.Dir(path), errors.Unwrap(err))
	}
	defer func() { _ = draft.Cleanup() }()
	if err := download(ctx, client, draft); err != nil {
		return err
	}
	if err := draft.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return atomicfile.Sync(filepath.Dir(path))
}

// checkReplaceable keeps a slip of the hand from replacing a device, or a file that approvald needs.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return cli.Usagef("%s is not a plain file; name one, or - for standard output", path)
	}
	state, _ := cli.Settings().ClientStateDir()
	inUse := []string{state.Key(), state.Revocations(), state.Ledger(), state.Ledger() + "-wal", cli.Settings().ConfigPath(state)}
	tokens, _ := os.ReadDir(state.Path("tokens"))
	for _, token := range tokens {
		inUse = append(inUse, state.Path("tokens", token.Name()))
	}
	for _, own := range inUse {
		if ownInfo, _ := os.Stat(own); os.SameFile(info, ownInfo) {
			return cli.Usagef("approvald is using %s; name another file", path)
		}
	}
	return nil
}

// download copies a backup to w, and reads it on the way as a restore would.
func download(ctx context.Context, client *sdk.Client, w io.Writer) error {
	stream, err := approvaldv1.NewMaintenanceServiceClient(client.Conn()).CreateBackup(ctx, &approvaldv1.CreateBackupRequest{})
	if err != nil {
		return err
	}
	received := &receiver{stream: stream}
	_, err = backup.Read(io.TeeReader(received, w), nil)
	return cmp.Or(received.failure, err)
}

type receiver struct {
	stream  approvaldv1.MaintenanceService_CreateBackupClient
	unread  []byte
	failure error
}

func (r *receiver) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		chunk, err := r.stream.Recv()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.failure = err
			}
			return 0, err
		}
		r.unread = chunk.GetData()
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
