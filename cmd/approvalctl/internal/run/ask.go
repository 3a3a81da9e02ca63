package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// noWaitTimeout leaves time for a later job to start.
const noWaitTimeout = 24 * time.Hour

const questionExits = `The exit status is 0 once the allow is spent, or else:
  77  denied, already used, or an attachment has changed    69  approvald cannot be reached or used
  75  expired, cancelled or no route                        64  usage, or a missing or oversized attachment`

type askOptions struct {
	options
	choices                []string
	link                   string
	text, multiple, noWait bool
}

// Ask returns the ask command.
func Ask() *cobra.Command {
	o := &askOptions{}
	cmd := &cobra.Command{
		Use:   "ask TITLE",
		Short: "Ask a person a question, and print the answer",
		Long: `Ask a person a question, wait, and print the answer on standard output, one choice to a line.
With neither --choice nor --text it is a plain yes or no, and only the exit status tells.

` + questionExits,
		Example: `  approvalctl ask "Ship it?" --attach plan.txt && terraform apply plan.out
  region=$(approvalctl ask "Which region first?" --choice eu --choice us)
  id=$(approvalctl ask "Ship it?" --attach plan.txt --no-wait)`,
		Args: cli.Args("TITLE"),
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.id, "id", "", "the question's `id` (default random)")
	flags.StringArrayVar(&o.choices, "choice", nil, "an `answer` on offer")
	flags.BoolVar(&o.multiple, "multiple", false, "let the reviewer pick several choices")
	flags.BoolVar(&o.text, "text", false, "let the reviewer answer in their own words")
	flags.StringArrayVar(&o.attach, "attach", nil, "show this `file`, and bind the allow to its content")
	flags.StringVar(&o.link, "link", "", "a `URL` with more to read")
	flags.BoolVar(&o.noWait, "no-wait", false, "print the id of a durable question, for a later wait; the timeout is then 24h by default")
	flags.Var(&o.timeout, "timeout", timeoutUsage)
	flags.StringVar(&o.initiator, "initiator", "", initiatorUsage)
	flags.StringVar(&o.session, "session", "", "the agent session `key` that asks")
	flags.BoolVar(&o.requireRoute, "require-route", false, "fail at once unless a reviewer is watching or can be notified")
	flags.BoolVar(&o.durable, "durable", false, "keep the question, with its id and link, when approvald restarts")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "say nothing but the answer when it is allowed")
	return cmd
}

func (o *askOptions) run(cmd *cobra.Command, args []string) error {
	dir, err := workingDirectory(slices.Concat(args, o.choices, []string{o.id, o.link, o.session}))
	if err := cmp.Or(err, o.checkInitiator(cmd)); err != nil {
		return err
	}
	action := sdk.Question(args[0], o.choices...)
	question := action.GetQuestion()
	question.FreeText, question.Multiple, question.Link = o.text, o.multiple, o.link
	action.SessionKey, action.Context, action.Workspace = o.session, gate.Context(dir), &approvaldv1.Workspace{Root: dir}
	if o.noWait && !cmd.Flags().Changed("timeout") {
		o.timeout = cli.Duration(noWaitTimeout)
	}
	o.watchdog.env, o.files = os.Environ(), sdk.Files(o.attach...)
	approval, err := o.await(cmd, func(ctx context.Context, client *sdk.Client, waiting *progress) (*approvaldv1.Approval, error) {
		if !o.noWait {
			return client.Ask(ctx, o.request(action, waiting))
		}
		approval, err := client.Submit(ctx, o.request(action, waiting))
		if approval.GetStatus() == approvaldv1.Status_STATUS_PENDING && !o.quiet {
			waiting.pending(approval)
		}
		return approval, err
	})
	if err != nil {
		return err
	}
	if o.noWait {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), approval.GetId())
		return err
	}
	return printAnswer(cmd, approval.GetOutcome().GetAnswer(), o.choices)
}

// workingDirectory also refuses texts that the API cannot carry.
func workingDirectory(texts []string) (string, error) {
	dir, err := syscall.Getwd()
	if err != nil {
		return "", cli.Usagef("find the working directory: %w", err)
	}
	for _, text := range append(texts, dir) {
		if !utf8.ValidString(text) {
			return "", cli.Usagef("%q is not UTF-8, so no reviewer could read it", text)
		}
	}
	return dir, nil
}

// await connects, shows progress while call waits, and gives its failure an exit code.
func (o *options) await(cmd *cobra.Command, call func(context.Context, *sdk.Client, *progress) (*approvaldv1.Approval, error)) (*approvaldv1.Approval, error) {
	client, err := sdk.Connect()
	if err != nil {
		return nil, cli.Exit(cli.ExitUnreachable, err)
	}
	defer client.Close()
	ctx, interrupted := onInterrupt(cmd.Context())
	waiting := startProgress(cli.Stderr(cmd), time.Duration(o.timeout))
	approval, err := call(ctx, client, waiting)
	o.watchdog.stop()
	waiting.stop()
	if interrupted() {
		return nil, cli.Exit(cli.ExitNoAnswer, errors.New("cancelled: interrupted"))
	}
	if err != nil {
		return nil, cli.Exit(exitCode(err), err)
	}
	if !o.quiet && approval.GetOutcome().GetConsumeTime() != nil {
		waiting.allowed(approval)
	}
	return approval, nil
}

// printAnswer spells choices as they were asked, if that is known, since reviewers may have seen them masked.
func printAnswer(cmd *cobra.Command, answer *approvaldv1.Answer, asked []string) error {
	lines := slices.Clone(answer.GetChoices())
	for i, index := range answer.GetChoiceIndexes() {
		if int(index) < len(asked) {
			lines[i] = asked[index]
		}
	}
	if answer.GetText() != "" {
		lines = append(lines, answer.GetText())
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), line); err != nil {
			return err
		}
	}
	return nil
}
