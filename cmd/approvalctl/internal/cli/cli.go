// Package cli holds what approvalctl's commands share: connections, exit codes, flags and output.
package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/sdk"
)

// The exit codes. All but the first are those of sysexits.h.
const (
	ExitFailure     = 1
	ExitUsage       = 64
	ExitUnreachable = 69
	ExitNoAnswer    = 75
	ExitDenied      = 77
	ExitSettings    = settings.ExitBadSettings
)

type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

// Exit gives err an exit code. With a nil err, the command has already said all there is to say.
func Exit(code int, err error) error { return &exitError{code, err} }

// Usagef reports a mistake on the command line.
func Usagef(format string, args ...any) error { return Exit(ExitUsage, fmt.Errorf(format, args...)) }

// Execute runs the command line, reports any error with its next step, and returns the exit code.
func Execute(root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	accepted := false
	noteAcceptance(root, &accepted)
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	code := ExitFailure
	if exit, ok := errors.AsType[*exitError](err); ok {
		code = exit.code
		if exit.err == nil {
			return code
		}
	} else if !accepted {
		code = ExitUsage
	} else if sdk.IsUnreachable(err) {
		code = ExitUnreachable
	}
	out := Stderr(cmd)
	out.Paragraph(Red("approvalctl: "), inFlagNames(cmd, err))
	step := NextStep(err)
	// Agents call these, and read what they print.
	if slices.Contains([]string{"run", "ask", "wait", "notify"}, cmd.Name()) && !out.IsTerminal() {
		step = sdk.NextStep(err)
	}
	if step != "" {
		out.Paragraph(Plain(""), step)
	} else if code == ExitUsage {
		out.Linef("See `%s --help`.", cmd.CommandPath())
	}
	if advice := adviceForPerson(err); advice != "" && out.IsTerminal() {
		out.Paragraph(Plain(""), advice)
	}
	return code
}

// flagsOfFields names the flags that fill those of the API's fields which have a limit.
var flagsOfFields = map[string]string{
	"warning": "reason", "session_key": "session", "env": "env", "env name": "env", "timeout": "timeout", "note": "note",
	"cwd": "cwd", "node_id": "node",
}

// inFlagNames returns an error's text, with a field that is over its limit called what the user called it.
func inFlagNames(cmd *cobra.Command, err error) string {
	text, field := sdk.Message(err), sdk.Detail(err, "limit")
	name := map[string]string{"argv": "the command", "cwd": "the working directory"}[field]
	if flag := flagsOfFields[field]; flag != "" && cmd.Flags().Changed(flag) {
		name = "--" + flag
	}
	if name == "" {
		return text
	}
	return strings.Replace(text, field+" is over", name+" is over", 1)
}

// noteAcceptance records when a command starts to run, because any error before that is one of usage.
// It also makes a mistyped subcommand an error, where cobra would print help and succeed.
func noteAcceptance(cmd *cobra.Command, accepted *bool) {
	if !cmd.Runnable() && cmd.HasParent() {
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*accepted = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		noteAcceptance(sub, accepted)
	}
}

// Args demands exactly these arguments, and names the one that is missing.
func Args(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > len(names) {
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		for i, name := range names {
			if i >= len(args) || args[i] == "" {
				return fmt.Errorf("%s is missing", name)
			}
		}
		return nil
	}
}

// Suggest spells an approvalctl command for a person to copy, calling the program what they called it.
func Suggest(args ...string) Span { return Cyan(shell.Join(append([]string{os.Args[0]}, args...))) }
