// Package service is `approvalctl service`, which has the user's service manager keep `approvalctl up` running.
package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/up"
	"github.com/approvald/approvald/internal/edgesettings"
)

// manager is systemd or launchd, acting for this user.
type manager interface {
	// file is where the service's definition is kept.
	file() string
	render(program string, env environment) []byte
	// parse returns the environment of a rendered definition.
	parse(text []byte) (environment, error)
	// reachable says why the manager cannot be used, if it cannot.
	reachable() error
	// enable has the service start by itself from now on, and restart starts it afresh.
	enable() error
	restart() error
	// remove stops the service and deletes its definition.
	remove() error
	// pid is 0 unless the service has a process.
	pid() int
	logs(lines int, follow bool) *exec.Cmd
	// lifetime says what the service survives.
	lifetime() string
}

func userManager() (manager, error) {
	if runtime.GOOS == "darwin" {
		home, err := os.UserHomeDir()
		return launchd{home}, err
	}
	dir, err := os.UserConfigDir()
	return systemd{dir}, err
}

// Command returns the service command.
func Command() *cobra.Command {
	cmd := &cobra.Command{Use: "service", Short: "Keep approvald running in the background, as a systemd user unit or a LaunchAgent"}
	install := &cobra.Command{
		Use: "install", Short: "Start `up` now and at each login", Args: cli.Args(),
		Long: `Start "approvalctl up" in the background, now and at each login, and wait until it serves.

It keeps these flags and the APPROVALD_ settings of this shell. Secrets must be in files. Installing again
changes only the settings that are given; uninstall first to drop one.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return Install(cli.Stdout(cmd), up.FlagSettings(cmd.Flags()))
		},
	}
	install.Flags().AddFlagSet(new(edgesettings.Settings).Flags())
	cmd.AddCommand(install,
		&cobra.Command{Use: "status", Short: "Say whether it serves; the exit status is 69 if not", Args: cli.Args(), RunE: withManager(status)},
		logsCommand(),
		&cobra.Command{Use: "uninstall", Short: "Stop and remove it, and keep all data", Args: cli.Args(), RunE: withManager(uninstall)},
	)
	return cmd
}

func withManager(run func(*cobra.Command, manager) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		m, err := userManager()
		if err != nil {
			return err
		}
		return run(cmd, m)
	}
}

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logs", Short: "Print its log", Args: cli.Args()}
	lines := cmd.Flags().Uint16P("lines", "n", 100, "how many of the last lines to print")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing new lines")
	cmd.RunE = withManager(func(cmd *cobra.Command, m manager) error {
		reader := m.logs(int(*lines), *follow)
		reader.Stdout, reader.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
		if err := reader.Run(); err != nil {
			return fmt.Errorf("read the log with %s: %w", reader.Args[0], err)
		}
		return nil
	})
	return cmd
}

func uninstall(cmd *cobra.Command, m manager) error {
	out := cli.Stdout(cmd)
	text, env, err := installed(m)
	if text == nil {
		if err == nil {
			out.Linef("The service is not installed.")
		}
		return err
	}
	if err := m.remove(); err != nil {
		return err
	}
	out.Linef("Stopped the service, and removed %s.", m.file())
	if env.state() != "" {
		out.Linef("The ledger, tokens and configuration stay in %s.", env.state())
	}
	out.Linef("Hooks get no approvals until approvald runs again.")
	return nil
}

// installed returns the present definition and its settings. The text is nil if there is none.
func installed(m manager) (text []byte, env environment, err error) {
	text, err = os.ReadFile(m.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, environment{}, nil
	} else if err != nil {
		return nil, nil, err
	}
	env, err = m.parse(text)
	if err != nil || env.state() == "" {
		return text, nil, fmt.Errorf("%s is not as approvalctl wrote it; run `approvalctl service uninstall`, and install again", m.file())
	}
	return text, env, nil
}

// call runs one of the manager's programs, and returns what it printed.
func call(argv ...string) (string, error) {
	output, err := exec.Command(argv[0], argv[1:]...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok && len(failure.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(failure.Stderr)))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(argv, " "), err)
	}
	return strings.TrimSpace(string(output)), nil
}
