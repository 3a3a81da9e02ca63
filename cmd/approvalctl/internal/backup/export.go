package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protodelim"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/backup"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// readLedger has approvald read an unpacked ledger, and gives its output to use.
func readLedger(ctx context.Context, use func(*bufio.Reader) error, args ...string) error {
	program, err := cli.Locate("approvald")
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	child := exec.CommandContext(ctx, program, append([]string{"read-backup"}, args...)...)
	child.Stderr = &complaint
	output, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	err = use(bufio.NewReader(output))
	output.Close()
	failure := child.Wait()
	if failure != nil && complaint.Len() > 0 {
		return fmt.Errorf("cannot use this backup: %s", strings.TrimPrefix(strings.TrimSpace(complaint.String()), "approvald: "))
	}
	return cmp.Or(err, failure)
}

func forecastOf(ctx context.Context, ledger, revocations string) (forecast backup.Forecast, err error) {
	err = readLedger(ctx, func(output *bufio.Reader) error { return json.NewDecoder(output).Decode(&forecast) }, "forecast", ledger, revocations)
	return forecast, err
}

// export prints a backup's history as `history --json` would.
func export(cmd *cobra.Command, source io.Reader) error {
	// A closed pipe or an interrupt must not leave the copy behind.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	scratch, err := os.MkdirTemp("", "approvald-export")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	ledger, err := os.OpenFile(filepath.Join(scratch, backup.Ledger), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	unpacked := make(chan error, 1)
	go func() {
		_, err := backup.Read(source, map[string]io.Writer{backup.Ledger: ledger})
		unpacked <- cmp.Or(err, ledger.Close())
	}()
	select {
	case err = <-unpacked:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return err
	}
	return cli.JSONList(cli.Stdout(cmd), "approvals", func(yield func(*approvaldv1.Approval, error) bool) {
		stopped := false
		err := readLedger(ctx, func(output *bufio.Reader) error {
			for !stopped {
				approval := &approvaldv1.Approval{}
				if err := (protodelim.UnmarshalOptions{MaxSize: -1}).UnmarshalFrom(output, approval); errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				stopped = !yield(approval, nil)
			}
			return nil
		}, "history", ledger.Name())
		if err != nil && !stopped {
			yield(nil, err)
		}
	})
}
