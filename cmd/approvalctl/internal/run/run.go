// Package run is `approvalctl run`, which gates one command, and its relatives ask, wait and notify.
package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/cmd/approvalctl/internal/pass"
	"github.com/approvald/approvald/internal/commandline"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// The shell's exit codes for a program that cannot be started.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
)

var errInterrupted = errors.New("cancelled: interrupted, so the command did not run")

const (
	timeoutUsage   = "how long reviewers have (default 10m, after any escalation)"
	initiatorUsage = "the `name` of the person for whom this is asked, whose own vote then does not count"
)

type options struct {
	id, session, reason       string
	initiator                 string
	node, cwd                 string
	timeout, runTimeout       cli.Duration
	env, attach               []string
	requireRoute, once, quiet bool
	durable                   bool

	// files reads what is attached, with or without --attach.
	files    sdk.Attachments
	watchdog watchdog
}

// Command returns the run command.
func Command() *cobra.Command {
	o := &options{runTimeout: cli.Duration(10 * time.Minute)}
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Ask for approval, wait, and run a command if it is allowed",
		Long: `Ask for approval, wait, and run a command if it is allowed. The allow covers exactly these
arguments, this directory, the variables named with --env, and the content of a script that it
executes and of the files named with --attach, one time.

The exit status is the command's own, or else:
  77  denied, or a file changed         69   approvald cannot be reached or used
  75  expired, cancelled or no route    64   usage
  127 no such program                   126  not executable
  124 ran too long on the node

With --node the command runs on that machine, with no input, and its output comes when it ends.`,
		Example: `  approvalctl run -- git push --force
  approvalctl run --timeout 2h --env TARGET=prod -- ./deploy.sh
  approvalctl run --node builder --cwd /srv/app -- make release`,
		DisableFlagsInUseLine: true,
		Args: func(_ *cobra.Command, argv []string) error {
			if len(argv) == 0 {
				return errors.New("COMMAND is missing")
			}
			return nil
		},
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&o.id, "id", "", "the request's `id` (default random)")
	flags.Var(&o.timeout, "timeout", timeoutUsage)
	flags.StringVar(&o.initiator, "initiator", "", initiatorUsage)
	flags.StringArrayVarP(&o.env, "env", "e", nil, "bind the variable `NAME`, or set and bind NAME=VALUE; reviewers see only the name")
	flags.StringArrayVar(&o.attach, "attach", nil, "show this `file`, and bind the allow to its content")
	flags.StringVar(&o.reason, "reason", "", "your own `words` for reviewers")
	flags.StringVar(&o.session, "session", "", "the agent session `key` that asks")
	flags.StringVar(&o.node, "node", "", "run on the node of this `name` or id")
	flags.StringVar(&o.cwd, "cwd", "", "with --node, the `directory` there")
	flags.Var(&o.runTimeout, "run-timeout", "with --node, how long the command may run")
	flags.BoolVar(&o.requireRoute, "require-route", false, "fail at once unless a reviewer is watching or can be notified")
	flags.BoolVar(&o.once, "once", false, "ask a person even if a grant covers it, and do not offer allow-always")
	flags.BoolVar(&o.durable, "durable", false, "keep the request, with its id and link, when approvald restarts")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "say nothing when the command is allowed")
	return cmd
}

func (o *options) run(cmd *cobra.Command, argv []string) error {
	// Connect first: --env is for the command, and must not redirect the question.
	client, connectErr := sdk.Connect()
	o.watchdog.env = os.Environ()
	action, err := o.action(argv)
	if err := cmp.Or(err, o.checkInitiator(cmd)); err != nil {
		return err
	}
	program := argv[0]
	// An empty --node, as from a variable that is not set, must not run the command here.
	onNode := cmd.Flags().Changed("node")
	switch {
	case onNode && strings.TrimSpace(o.node) == "":
		return cli.Usagef("--node is empty")
	case onNode && len(o.attach) > 0:
		return cli.Usagef("--attach binds files on this machine, so it cannot go with --node")
	case onNode && o.durable:
		return cli.Usagef("a run on a node cannot be durable; leave out --durable, and it is asked again after a restart")
	case !onNode && (cmd.Flags().Changed("cwd") || cmd.Flags().Changed("run-timeout")):
		return cli.Usagef("--cwd and --run-timeout need --node")
	case time.Duration(o.runTimeout) > sdk.MaxRunTimeout:
		return cli.Usagef("--run-timeout is over the limit of 24h")
	case !onNode:
		o.files = withScripts(o.attach, argv)
		if program, err = exec.LookPath(program); err != nil {
			return cannotStart(err)
		}
	}
	if connectErr != nil {
		return cli.Exit(cli.ExitUnreachable, connectErr)
	}
	if onNode {
		defer client.Close()
		return o.runOnNode(cmd, client, action)
	}
	err = o.ask(cmd, client, action)
	client.Close()
	if err != nil {
		return err
	}
	// Becoming the command hands it the terminal, standard input, signals and the exit status unchanged.
	return cannotStart(fmt.Errorf("start %s: %w", program, syscall.Exec(program, argv, os.Environ())))
}

// action describes the command, and sets the variables that it declares.
func (o *options) action(argv []string) (*approvaldv1.Action, error) {
	// Unlike os.Getwd this ignores $PWD, so a symbolic link cannot carry a grant to another directory.
	cwd, err := syscall.Getwd()
	if err != nil {
		return nil, cli.Usagef("find the working directory: %w", err)
	}
	action := sdk.Command(cwd, argv...)
	action.SessionKey, action.Context = o.session, gate.Context(cwd)
	if o.node == "" {
		action.Workspace, _ = pass.Project(cwd).Check(commandline.TextOf(action.GetExec()))
	}
	action.GetExec().Warning = o.reason
	action.GetExec().Env = map[string]string{}
	for _, declared := range o.env {
		name, value, known := strings.Cut(declared, "=")
		if !known {
			value, known = os.LookupEnv(name) //nolint:forbidigo // The user names a variable of the command, not a setting.
		}
		if !known {
			return nil, cli.Usagef("--env %s: it is not set; export it, or write %[1]s=VALUE", name)
		}
		if !utf8.ValidString(name+value) || os.Setenv(name, value) != nil {
			return nil, cli.Usagef("--env %s: want NAME or NAME=VALUE, in UTF-8", name)
		}
		action.GetExec().Env[name] = value
	}
	for _, text := range slices.Concat(argv, []string{cwd, o.id, o.session, o.reason, o.node, o.cwd}) {
		if !utf8.ValidString(text) {
			return nil, cli.Usagef("%q is not UTF-8, so no reviewer could read it", text)
		}
	}
	return action, nil
}

func cannotStart(err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return cli.Exit(exitNotFound, err)
	}
	return cli.Exit(exitNotExecutable, err)
}

// ask returns nil once an allow has been spent on the action.
func (o *options) ask(cmd *cobra.Command, client *sdk.Client, action *approvaldv1.Action) error {
	ctx, interrupted := onInterrupt(cmd.Context())
	waiting := startProgress(cli.Stderr(cmd), time.Duration(o.timeout))
	approval, err := client.Ask(ctx, o.request(action, waiting))
	o.watchdog.stop()
	waiting.stop()
	if interrupted() {
		return cli.Exit(cli.ExitNoAnswer, errInterrupted)
	}
	if err != nil {
		return cli.Exit(exitCode(err), err)
	}
	if !o.quiet {
		waiting.allowed(approval)
	}
	return nil
}

// checkInitiator refuses an empty one, as from a variable that is not set, which would let that person vote.
func (o *options) checkInitiator(cmd *cobra.Command) error {
	if cmd.Flags().Changed("initiator") && (strings.TrimSpace(o.initiator) == "" || !utf8.ValidString(o.initiator)) {
		return cli.Usagef("--initiator is empty, or not UTF-8; give a reviewer's name")
	}
	return nil
}

func (o *options) request(action *approvaldv1.Action, waiting *progress) sdk.Request {
	return sdk.Request{
		Action: action, Attach: o.files, ID: o.id, Timeout: time.Duration(o.timeout), OnceOnly: o.once, Durable: o.durable,
		Initiator: o.initiator, Delivery: &approvaldv1.DeliveryOptions{RequesterShowsLink: !o.requireRoute},
		OnPending: func(approval *approvaldv1.Approval) {
			// A request with a chosen id stays, for another run with that id to take up.
			if o.id == "" {
				o.watchdog.start(approval.GetId())
			}
			waiting.pending(approval)
		},
		OnProgress: waiting.progressed, OnOutage: waiting.outage,
	}
}

func exitCode(err error) int {
	if unreadable, ok := errors.AsType[*sdk.AttachmentError](err); ok {
		if unreadable.Allowed {
			return cli.ExitDenied
		}
		return cli.ExitUsage
	}
	if refused, ok := errors.AsType[*sdk.RefusedError](err); ok {
		if refused.Status() == approvaldv1.Status_STATUS_DENIED && refused.Reason() != approvaldv1.Reason_REASON_NO_ROUTE {
			return cli.ExitDenied
		}
		return cli.ExitNoAnswer
	}
	switch sdk.Reason(err) {
	case approvaldv1.ErrorReason_ERROR_REASON_INVALID_REQUEST, approvaldv1.ErrorReason_ERROR_REASON_INVALID_ID,
		approvaldv1.ErrorReason_ERROR_REASON_TOO_LARGE, approvaldv1.ErrorReason_ERROR_REASON_ALREADY_EXISTS:
		return cli.ExitUsage
	case approvaldv1.ErrorReason_ERROR_REASON_ALREADY_CONSUMED, approvaldv1.ErrorReason_ERROR_REASON_BINDING_MISMATCH,
		approvaldv1.ErrorReason_ERROR_REASON_NOT_ALLOWED:
		return cli.ExitDenied
	case approvaldv1.ErrorReason_ERROR_REASON_ALLOW_LAPSED, approvaldv1.ErrorReason_ERROR_REASON_EPOCH_ENDED,
		approvaldv1.ErrorReason_ERROR_REASON_LIMIT_REACHED:
		return cli.ExitNoAnswer
	}
	return cli.ExitUnreachable
}
