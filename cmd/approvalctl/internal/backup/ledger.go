package backup

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/settings"
)

// Ledger returns the ledger command.
func Ledger() *cobra.Command {
	var to string
	move := &cobra.Command{
		Use:   "copy --to postgres|sqlite",
		Short: "Move a stopped installation between SQLite and PostgreSQL",
		Long: `Copy the whole ledger from the state directory to the database in APPROVALD_DATABASE_URL, or back.
Stop every approvald first. The source is kept, but taken out of use, since it would not hear of later revocations.`,
		Example: `  sudo APPROVALD_DATABASE_URL_FILE=/etc/approvald/secrets/database approvalctl ledger copy --to postgres`,
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			state, err := cli.Settings().ClientStateDir()
			if err != nil {
				return cli.Exit(cli.ExitSettings, err)
			}
			switch strings.ToLower(to) {
			case "postgres", "postgresql":
				err = moveLedger(cmd, state, "postgres")
				to = "with"
			case "sqlite":
				err = moveLedger(cmd, state, "sqlite")
				to = "without"
			default:
				return cli.Usagef("give --to postgres or --to sqlite")
			}
			if err == nil {
				cli.Stdout(cmd).Linef("Start approvald %s %s.", to, settings.DatabaseVariable)
			}
			return err
		},
	}
	move.Flags().StringVar(&to, "to", "", "the `engine` to copy to: postgres or sqlite")
	cmd := &cobra.Command{Use: "ledger", Short: "Move the ledger between SQLite and PostgreSQL"}
	cmd.AddCommand(move)
	return cmd
}

// moveLedger has approvald do it, as the state directory's owner, whose files and database role those are.
func moveLedger(cmd *cobra.Command, state settings.State, args ...string) error {
	program, err := cli.Locate("approvald")
	if err != nil {
		return err
	}
	given := cli.Settings()
	// Under systemd, only root may read the file.
	url, err := settings.SecretFrom(settings.DatabaseVariable, given.DatabaseURL, given.DatabaseURLFile)
	if err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	info, err := os.Stat(string(state))
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	child := exec.CommandContext(cmd.Context(), program, append([]string{"move-ledger"}, args...)...)
	child.Stdout, child.Stderr = cmd.OutOrStdout(), &complaint
	child.Env = append(given.Environment(), "APPROVALD_STATE_DIR="+string(state), settings.DatabaseVariable+"="+url, settings.DatabaseVariable+"_FILE=")
	if owner := info.Sys().(*syscall.Stat_t); os.Geteuid() == 0 && owner.Uid != 0 {
		child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
		// PostgreSQL's client looks for certificates in the home directory.
		child.Env = append(child.Env, "HOME="+string(state))
	}
	err = child.Run()
	if err != nil && complaint.Len() > 0 {
		return errors.New(strings.TrimPrefix(strings.TrimSpace(complaint.String()), "approvald: "))
	}
	return err
}
