package rules

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/cmd/approvalctl/internal/pass"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

type testOptions struct {
	file, token, tool string
	since             *timestamppb.Timestamp
}

func testCommand() *cobra.Command {
	var o testOptions
	cmd := &cobra.Command{
		Use:   "test [flags] -- CMD…",
		Short: "Say what would decide a command, or what a file would have changed",
		Long: `Say what would decide each part of a command in this directory. Nothing runs, and nobody is asked.
With --history, say which past requests would have gone another way.`,
		Example: `  approvalctl rules test -- git push -f
  approvalctl rules test -- 'npm ci && npm test | tail'
  approvalctl rules test --tool WebFetch https://go.dev/doc
  approvalctl rules test --config new.yaml --history 7d`,
		Args: o.checkArgs,
		RunE: cli.WithAdmin(o.run),
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&o.file, "config", "", "use the rules and routes of this `file`, not those in force")
	flags.StringVar(&o.token, "agent", "", "ask as the agent token of this `name` (default agent)")
	flags.StringVar(&o.tool, "tool", "", "try a call of the tool of this `name`, on a URL or on a file that it changes")
	cli.AddTimeFlag(cmd, &o.since, "history", "replay the requests since this time, such as 7d")
	cmd.MarkFlagsMutuallyExclusive("history", "tool")
	cmd.MarkFlagsMutuallyExclusive("history", "agent")
	return cmd
}

func (o *testOptions) checkArgs(_ *cobra.Command, args []string) error {
	switch {
	case o.since != nil && len(args) > 0:
		return errors.New("give a command or --history, not both")
	case o.tool != "" && len(args) > 1:
		return errors.New("--tool takes one path or URL at most")
	case o.since == nil && o.tool == "" && strings.TrimSpace(strings.Join(args, "")) == "":
		return errors.New("give a command after --, or --history")
	}
	return nil
}

func (o *testOptions) run(cmd *cobra.Command, client *sdk.Client, args []string) error {
	text, err := o.readConfig()
	if err != nil {
		return err
	}
	if o.since != nil {
		return replay(cmd, client, &approvaldv1.ReplayRulesRequest{Config: text, Since: o.since})
	}
	cwd, err := syscall.Getwd()
	if err != nil {
		return fmt.Errorf("find the working directory: %w", err)
	}
	action, passes := o.action(pass.Project(cwd), args)
	resp, err := client.Rules().TestRules(cmd.Context(), &approvaldv1.TestRulesRequest{Action: action, Token: o.token, Config: text})
	if err != nil {
		return err
	}
	if passes {
		cli.Stderr(cmd).Linef("These are plain reads, which a hook passes unless a deny or ask rule applies. The following is for `run`, and for a hook with --no-pass.")
	}
	if cli.WantsJSON(cmd) {
		return cli.Stdout(cmd).JSON(resp)
	}
	printRuling(cli.Stdout(cmd), resp)
	return nil
}

// readConfig returns nil if no file was named. It checks the file here, so that an error can name it.
func (o *testOptions) readConfig() ([]byte, error) {
	if o.file == "" {
		return nil, nil
	}
	if _, err := config.Load(o.file); err != nil {
		return nil, err
	}
	return os.ReadFile(o.file)
}

// action describes the call as a hook would, and reports whether the hook would pass it by itself.
func (o *testOptions) action(place *pass.Place, args []string) (_ *approvaldv1.Action, passes bool) {
	text := shell.Join(args)
	if len(args) == 1 {
		text = args[0]
	}
	if o.tool == "" {
		workspace, onlyReads := place.Check(text)
		return &approvaldv1.Action{Kind: &approvaldv1.Action_Exec{Exec: &approvaldv1.ExecAction{Command: text, Cwd: place.Dir()}}, Workspace: workspace}, onlyReads
	}
	plugin, workspace := gate.Plugin(o.tool, "A test of the rules."), place.Tool(nil, args)
	plugin.ToolName, plugin.Cwd = o.tool, place.Root()
	if strings.Contains(text, "://") {
		plugin.Cwd, workspace.Url, workspace.Writes = place.Dir(), text, nil
	}
	return &approvaldv1.Action{Kind: &approvaldv1.Action_Plugin{Plugin: plugin}, Workspace: workspace}, false
}

func coloured(ruling approvaldv1.Ruling) cli.Span {
	switch ruling {
	case approvaldv1.Ruling_RULING_ALLOW:
		return cli.Green(words.Of(ruling))
	case approvaldv1.Ruling_RULING_DENY:
		return cli.Red(words.Of(ruling))
	}
	return cli.Yellow(words.Of(ruling))
}

func printRuling(out *cli.Printer, resp *approvaldv1.TestRulesResponse) {
	why := resp.GetWhy()
	if resp.GetRuling() == approvaldv1.Ruling_RULING_ASK && resp.GetRoute() > 0 {
		why += fmt.Sprintf(" (route %d)", resp.GetRoute())
	}
	out.Line(coloured(resp.GetRuling()), cli.Plain(": "+why))
	for _, part := range resp.GetParts() {
		out.Line(cli.Plain("  "), cli.Bold(part.GetText()))
		out.Line(cli.Plain("    "), coverOf(part))
	}
}

func coverOf(part *approvaldv1.PartRuling) cli.Span {
	switch {
	case part.GetPlainRead():
		return cli.Green("plain read")
	case part.GetRule() != "":
		return cli.Green("rule " + part.GetRule())
	case part.GetGrantId() != "":
		return cli.Green("grant " + part.GetGrantId())
	}
	text := "asks"
	if part.GetObstacle() != "" {
		text += ", because " + part.GetObstacle()
	}
	if len(part.GetRisks()) > 0 {
		text += "; flagged " + strings.Join(part.GetRisks(), ", ")
	}
	if part.GetSuggested() != "" {
		text += "; suggested grant: " + part.GetSuggested()
	}
	return cli.Yellow(text)
}

func replay(cmd *cobra.Command, client *sdk.Client, req *approvaldv1.ReplayRulesRequest) error {
	resp, err := client.Rules().ReplayRules(cmd.Context(), req)
	out := cli.Stdout(cmd)
	if err != nil {
		return err
	}
	if cli.WantsJSON(cmd) {
		return out.JSON(resp)
	}
	was, now := resp.GetWas(), resp.GetNow()
	out.Linef("Asked %d → %d, allowed %d → %d, denied %d → %d.", was.GetAsked(), now.GetAsked(), was.GetAllowed(), now.GetAllowed(), was.GetDenied(), now.GetDenied())
	for _, change := range resp.GetChanges() {
		out.Line(cli.Plain(fmt.Sprintf("%d × ", change.GetCount())), coloured(change.GetWas()), cli.Plain(" → "), coloured(change.GetNow()), cli.Plain(": "+change.GetWhy()))
		if change.GetNow() == approvaldv1.Ruling_RULING_ALLOW && change.GetDeniedByPeople() > 0 {
			out.Line(cli.Red(fmt.Sprintf("    people denied %d of these", change.GetDeniedByPeople())))
		}
		out.Line(cli.Plain("    "), cli.Cyan(change.GetApprovalId()), cli.Plain("  "+change.GetSummary()))
	}
	if resp.GetUnknown() > 0 {
		out.Linef("%d tool calls count as unchanged, since the ledger does not name their files.", resp.GetUnknown())
	}
	return nil
}
