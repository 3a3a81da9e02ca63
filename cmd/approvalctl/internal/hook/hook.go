// Package hook is `approvalctl hook`, which gates the tool calls of coding agents.
//
// Every one of these agents runs the tool if its hook fails. So whatever goes wrong here must come out as the
// agent's own form of a denial, with exit status 0.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/sdk"
)

const (
	// exitBlock, with text on standard error, is the nearest thing to a denial that all of the agents understand.
	exitBlock = 2
	// inputPatience is how long an agent has to write the call.
	inputPatience = 20 * time.Second
)

// Options are the flags of a hook.
type Options struct {
	// Timeout is how long reviewers have.
	Timeout cli.Duration
	// NoPass switches the pass rules off.
	NoPass bool
	// promptWhenDown leaves a call to the agent's own prompt while approvald cannot be reached.
	promptWhenDown whenDown
	// sendTask lets reviewers see what the agent was told, and its last words.
	sendTask bool
	// notifyAfter is the length from which a turn is worth a notice, and noNotify switches notices off.
	notifyAfter cli.Duration
	noNotify    bool
	// screen leaves to the agent's own permissions each call that has no risk flag and meets no deny or ask rule.
	screen bool
}

// DefaultOptions returns the options of a hook that is given no flags.
func DefaultOptions() Options {
	return Options{Timeout: cli.Duration(sdk.DefaultTimeout), notifyAfter: cli.Duration(time.Minute)}
}

func (o *Options) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var(&o.Timeout, "timeout", "how long reviewers have")
	cmd.Flags().BoolVar(&o.NoPass, "no-pass", false, "ask about plain reads too")
	cmd.Flags().Var(&o.promptWhenDown, "when-down", "what to do while approvald cannot be reached: deny, or use the agent's own prompt where it is sure to ask you")
	cmd.Flags().BoolVar(&o.sendTask, "send-task", false, "show reviewers, and so their chats, your prompt and the agent's last message")
	cmd.Flags().Var(&o.notifyAfter, "notify-after", "send a notice when the agent finishes or waits after working this long")
	cmd.Flags().BoolVar(&o.noNotify, "no-notify", false, "send no notices")
}

// Command returns the hook command.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Gate the tool calls of Claude Code, Codex, Gemini CLI or Cursor",
		// Cobra would answer a bad flag with an exit status that lets the tool run.
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			for i, arg := range args {
				if d := dialectNamed(arg); d != nil {
					return d.run(cmd, slices.Delete(args, i, i+1))
				}
			}
			if wantsHelp(args) {
				return cmd.Help()
			}
			return cli.Exit(exitBlock, fmt.Errorf("hook needs one of install, uninstall, %s; see `approvalctl hook --help`", strings.Join(Agents(), ", ")))
		},
	}
	cmd.AddCommand(installCommand(), uninstallCommand())
	for _, d := range dialects {
		answer := &cobra.Command{
			Use:   d.name,
			Short: "Answer one hook call of " + d.title + ", read from standard input",
			Long: "Answer one hook call of " + d.title + `, read from standard input. The agent runs this; see "hook install".
Anything but an allow, an error included, is printed as a denial, and the exit status is 0.`,
			DisableFlagParsing: true,
			RunE:               d.run,
		}
		new(DefaultOptions()).addFlags(answer)
		cmd.AddCommand(answer)
	}
	return cmd
}

func wantsHelp(args []string) bool { return len(args) == 1 && (args[0] == "-h" || args[0] == "--help") }

func (d *dialect) run(cmd *cobra.Command, args []string) error {
	if wantsHelp(args) {
		return cmd.Help()
	}
	// At the usual pace the collector would run once, just before this short process ends.
	debug.SetGCPercent(400)
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	cobra.OnFinalize(stop)
	if answer := d.answer(ctx, args, cmd.InOrStdin()); answer != nil {
		text, err := json.Marshal(answer, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err == nil {
			_, err = cmd.OutOrStdout().Write(append(text, '\n'))
		}
		if err != nil {
			return cli.Exit(exitBlock, err)
		}
	}
	return nil
}

// answer returns what to print, which is nil for nothing.
func (d *dialect) answer(ctx context.Context, args []string, stdin io.Reader) (answer object) {
	e := d.events[0]
	defer func() {
		if problem := recover(); problem != nil {
			answer = e.deny(gate.Explain(crashed(problem)))
		}
	}()
	o, flagErr := parseFlags(args)
	started := time.Now()
	in, inputErr := within(ctx, min(inputPatience, time.Duration(o.Timeout)+time.Second), "read its input", func() (input, error) { return readInput(stdin) })
	if _, fromCursor := cursor.event(in.Event); fromCursor && d == claude {
		// Cursor also runs the hooks in Claude Code's settings, beside its own.
		if (o.screen || in.Event == cursorStop || in.Event == cursorPrompt) && Installed(cursor.name) {
			return nil
		}
		d = cursor
	}
	e, known := d.event(in.Event)
	err := errors.Join(flagErr, inputErr)
	if e.observe != nil {
		if err == nil {
			e.observe(ctx, d.turn(in, o))
		}
		return e.pass
	}
	if err == nil && !known {
		err = fmt.Errorf("the event %q is not one that `approvalctl hook %s` answers; run `approvalctl hook install`", in.Event, d.name)
	}
	var c *call
	if err == nil {
		c, err = within(ctx, inputPatience-time.Since(started), "look at the files", func() (*call, error) { return d.examine(in, !e.prompts, o.NoPass) })
	}
	if err == nil && c.question == nil {
		c, err = c.underRules(ctx)
	}
	if err != nil {
		return e.deny(gate.Explain(err))
	}
	o.screen = o.screen && !e.prompts
	c.options, c.started = o, started
	if converse := d.dialogs[c.ToolName]; converse != nil && e.prompts {
		return c.answerDialog(ctx, converse)
	}
	if c.question == nil {
		return e.pass
	}
	return c.judge(ctx, e)
}

func parseFlags(args []string) (Options, error) {
	o, parser := DefaultOptions(), &cobra.Command{}
	o.addFlags(parser)
	parser.Flags().BoolVar(&o.screen, "screen", false, "")
	err := parser.ParseFlags(args)
	if err == nil {
		err = cli.Args()(parser, parser.Flags().Args())
	}
	if err != nil {
		return o, fmt.Errorf("the hook's command line is wrong: %w; run `approvalctl hook install`", err)
	}
	return o, nil
}

// within gives up on work that cannot be interrupted, such as a read, before the agent gives up on the hook.
func within[T any](ctx context.Context, patience time.Duration, what string, work func() (T, error)) (none T, err error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if problem := recover(); problem != nil {
				done <- result{err: crashed(problem)}
			}
		}()
		value, err := work()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(patience):
		return none, fmt.Errorf("the hook could not %s in time", what)
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func crashed(problem any) error { return fmt.Errorf("the hook crashed: %v", problem) }
