// Package setup is `approvalctl setup`, which leads from nothing to a card in a chat.
package setup

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/atomicfile"
	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/hook"
	"github.com/approvald/approvald/cmd/approvalctl/internal/service"
	"github.com/approvald/approvald/cmd/approvalctl/internal/up"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/workerinfo"
)

type options struct {
	channel, appID, apiURL, name   string
	hooks, secretFiles, set        []string
	wait                           cli.Duration
	noInput, test, noTest, service bool
}

// setup is one run of the command.
type setup struct {
	options
	state settings.State
	out   *cli.Printer
	// prompter is nil if nobody can be asked.
	prompter *prompter

	platform workerinfo.Description
	bot      workerinfo.Bot
	worker   config.Channel
	// changed is whether this run has changed anything, and newWorker whether that takes a new worker.
	changed, newWorker bool
}

// Command returns the setup command.
func Command() *cobra.Command {
	o := &options{wait: cli.Duration(10 * time.Minute)}
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Connect a chat, enrol yourself and install an agent's hook",
		Long: `Check and store a bot's credentials, route every request to you in its chat, enrol you by a code that you
send to the bot, send a test card, and offer to install the hook of each agent that is found,
and a service that keeps approvald running.

Run it on approvald's machine, whether or not "approvalctl up" is running. It asks only on a terminal,
and only what no flag has said. A second run does only what is missing.

The platform's worker, approval-PLATFORM, says what it needs and checks it. Its --help lists its settings.`,
		Example: `  approvalctl setup
  approvalctl setup --no-input --channel telegram --secret-file bot.token --name ana --hook claude`,
		Args: cli.Args(),
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.channel, "channel", "", "the `platform`, such as slack, telegram or qq")
	flags.StringArrayVar(&o.secretFiles, "secret-file", nil, "a `file` that holds the bot's secret; one for each, in the order of the worker's --help")
	flags.StringArrayVar(&o.set, "set", nil, "another of the worker's settings, as `NAME=VALUE`")
	flags.StringVar(&o.appID, "app-id", "", "the bot's `AppID`, if its platform has one")
	flags.StringVar(&o.apiURL, "api-url", "", "the `URL` of the bot's API, if not the platform's own")
	flags.StringVar(&o.name, "name", "", "your `name` as a reviewer (default your user name)")
	flags.StringSliceVar(&o.hooks, "hook", nil, "install the hook of this `agent`: claude, codex, gemini or cursor")
	flags.Var(&o.wait, "wait", "how long to wait for each thing that you do in the chat")
	flags.BoolVar(&o.noInput, "no-input", false, "never ask, even on a terminal")
	flags.BoolVar(&o.test, "test", false, "send a test card even if nothing has changed")
	flags.BoolVar(&o.noTest, "no-test", false, "send no test card")
	flags.BoolVar(&o.service, "service", false, "keep approvald running in the background, as \"service install\" does")
	cmd.MarkFlagsMutuallyExclusive("test", "no-test")
	return cmd
}

func (o *options) run(cmd *cobra.Command, _ []string) error {
	if err := hook.CheckAgents(o.hooks); err != nil {
		return cli.Exit(cli.ExitUsage, err)
	}
	state, err := cli.Settings().ClientStateDir()
	if err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	if state == settings.SystemState {
		return cli.Usagef("setup is for `approvalctl up`, but systemd runs this machine's approvald. Add a chat to that one " +
			"as /usr/share/doc/approvald/deployment.md says, or set APPROVALD_STATE_DIR for one of your own")
	}
	s := &setup{options: *o, state: state, out: cli.Stdout(cmd)}
	if cli.Interactive(cmd) && !o.noInput {
		s.prompter = &prompter{lines: bufio.NewReader(cmd.InOrStdin()), out: cmd.ErrOrStderr()}
	}
	if err := s.configure(cmd.Context()); err != nil {
		return err
	}
	if err := s.connect(cmd.Context()); err != nil {
		return err
	}
	if err := s.installHooks(); err != nil {
		return err
	}
	return s.finish()
}

func (s *setup) done(format string, args ...any) {
	s.out.Line(cli.Green("✓ "), cli.Plain(fmt.Sprintf(format, args...)))
}

// configure writes nothing until the credential has been accepted and the file is known to take the change.
func (s *setup) configure(ctx context.Context) error {
	path := cli.Settings().ConfigPath(s.state)
	configured, err := config.Load(path)
	if err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	if err := s.choosePlatform(ctx, configured); err != nil {
		return err
	}
	if err := s.chooseName(configured); err != nil {
		return err
	}
	values, err := s.acceptedValues(ctx)
	if err != nil {
		return err
	}
	s.done("%s accepts the credential of %s.", s.platform.Title, s.bot.Name)
	env, secrets := s.layOut(values)
	before, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	after, err := addition{channel: s.channel, reviewer: s.name, env: env}.apply(before)
	if err != nil {
		return cli.Exit(cli.ExitSettings, fmt.Errorf("%s was left as it is: %w", path, err))
	}
	for _, secretPath := range slices.Sorted(maps.Keys(secrets)) {
		changed, err := storeSecret(secretPath, secrets[secretPath])
		if err != nil {
			return err
		}
		s.newWorker = s.newWorker || changed
		s.done("A secret is kept in %s.", secretPath)
	}
	for name, text := range env {
		s.newWorker = s.newWorker || s.worker.Env[name] != text
	}
	s.changed = s.newWorker
	if !bytes.Equal(before, after) {
		if s.changed, err = true, atomicfile.Write(path, after); err != nil {
			return err
		}
	}
	if configured, err = config.Load(path); err != nil {
		return err
	}
	s.worker = configured.Channels[s.channel]
	s.done("%s routes requests to %s in %s.", path, s.name, s.platform.Title)
	return nil
}

// chooseName suggests the reviewer whom an earlier run has routed to, so that a second run adds nobody by accident.
func (s *setup) chooseName(configured *config.Config) (err error) {
	if s.name == "" {
		s.name = up.UserName()
		if route := configured.RouteFor(&config.Call{}); route != nil && len(route.Reviewers) > 0 {
			s.name = route.Reviewers[0]
		}
		if s.prompter != nil {
			s.name, err = s.prompter.line("Your name, as one word?", s.name, func(name string) bool {
				_, err := config.ReviewerName(name)
				return err == nil
			})
		}
	}
	if err != nil {
		return err
	}
	s.name, err = config.ReviewerName(s.name)
	if err != nil {
		return cli.Exit(cli.ExitUsage, err)
	}
	return nil
}

func (s *setup) installHooks() error {
	if len(s.hooks) == 0 && s.prompter != nil {
		for _, agent := range hook.Found() {
			if !hook.Installed(agent) && s.prompter.agrees("Install the hook for "+agent+"?") {
				s.hooks = append(s.hooks, agent)
			}
		}
	}
	if len(s.hooks) == 0 {
		s.out.Line(cli.Plain("To gate an agent: "), cli.Suggest("hook", "install", "claude"), cli.Plain(" (or codex, gemini, cursor)"))
	}
	for _, agent := range s.hooks {
		// Installing again would undo the flags that the hook was given.
		if hook.Installed(agent) {
			s.done("The hook for %s is installed already.", agent)
		} else if err := hook.Install(s.out, agent, hook.InstallOptions{Options: hook.DefaultOptions()}); err != nil {
			return err
		}
	}
	return nil
}

// finish leaves approvald running if it can, since a hook denies everything without it.
func (s *setup) finish() error {
	running := up.Running(s.state)
	if s.service || !running && s.prompter != nil && service.Available() && s.prompter.agrees("Keep approvald running in the background, as a service?") {
		if err := service.Install(s.out, map[string]string{"APPROVALD_STATE_DIR": string(s.state)}); err != nil {
			return err
		}
		running = true
	}
	if running {
		s.done("All set.")
		return nil
	}
	if s.prompter == nil || !s.prompter.agrees("Run approvald in this terminal now?") {
		s.out.Line(cli.Plain("All set. Hooks deny whatever they would ask about until you start "), cli.Suggest("up"), cli.Plain(" or "), cli.Suggest("service", "install"))
		return nil
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(program, []string{os.Args[0], "up"}, cli.Settings().Environment())
}
