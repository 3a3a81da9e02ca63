// Package doctor is `approvalctl doctor`, which looks for what keeps requests from reaching people safely.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/version"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

type severity string

const (
	fine    severity = "ok"
	warning severity = "warning"
	problem severity = "problem"
)

type finding struct {
	check             string
	severity          severity
	message, nextStep string
}

// examination collects findings.
type examination struct {
	// state is empty if approvald runs elsewhere.
	state    settings.State
	findings []finding
	counts   map[severity]int
}

// check reports under one name.
type check struct {
	*examination
	name string
}

func (c check) report(level severity, nextStep, format string, args ...any) {
	c.findings = append(c.findings, finding{c.name, level, fmt.Sprintf(format, args...), nextStep})
	c.counts[level]++
}

// otherwise reports that all is well, unless the check has found something.
func (c check) otherwise(format string, args ...any) {
	if len(c.findings) == 0 || c.findings[len(c.findings)-1].check != c.name {
		c.report(fine, "", format, args...)
	}
}

func (c check) failed(err error) { c.report(problem, cli.NextStep(err), "%s", sdk.Message(err)) }

// packaged means that systemd runs approvald. A container has the same state directory, but not the unit's settings.
func (e *examination) packaged() bool {
	_, err := os.Stat(settings.SystemConfigDir + "/approvald.env")
	return e.state == settings.SystemState && !errors.Is(err, os.ErrNotExist)
}

// Command returns the doctor command.
func Command() *cobra.Command {
	var edge string
	var strict bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what is wrong with this installation, and say what to do",
		Long: `Check approvald, its database and standbys, its configuration, routes, workers, webhooks, edge, the public URL, the sign-in provider, nodes, file modes and agents' hooks.
It changes nothing. The exit status is 0 without problems, 1 with some, and 69 if approvald is unreachable.`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			e := &examination{counts: map[severity]int{}}
			if addr := cli.Settings().Addr; addr == "" || strings.HasPrefix(addr, "unix:") {
				e.state, _ = cli.Settings().ClientStateDir()
			}
			connectErr := e.examine(cmd.Context(), edge)
			if err := e.print(cmd); err != nil {
				return err
			}
			switch {
			case sdk.IsUnreachable(connectErr):
				return cli.Exit(cli.ExitUnreachable, nil)
			case e.counts[problem] > 0, strict && e.counts[warning] > 0:
				return cli.Exit(cli.ExitFailure, nil)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&edge, "edge", "", "edge's own `URL`, unless approvalctl up or systemd runs it here")
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with 1 for warnings too")
	cmd.Flags().Bool("json", false, "print the findings as JSON")
	return cmd
}

// examine returns why approvald could not be asked, if it could not. The files are checked all the same.
func (e *examination) examine(ctx context.Context, edge string) error {
	var status *approvaldv1.GetStatusResponse
	client, err := cli.Admin()
	if err == nil {
		defer client.Close()
		status, err = approvaldv1.NewMaintenanceServiceClient(client.Conn()).GetStatus(ctx, &approvaldv1.GetStatusRequest{})
	}
	if err != nil {
		check{e, "approvald"}.failed(err)
		check{e, "standby"}.standbys(ctx, nil)
		check{e, "config"}.localConfig()
		check{e, "files"}.files(e.configPath())
		check{e, "hooks"}.hooks()
		return err
	}
	check{e, "approvald"}.service(status)
	check{e, "database"}.database(status.GetDatabase())
	check{e, "standby"}.standbys(ctx, status.GetDatabase())
	check{e, "config"}.config(status)
	channels := check{e, "workers"}.workers(ctx, client)
	check{e, "routes"}.routes(status, channels)
	check{e, "webhooks"}.webhooks(status)
	check{e, "edge"}.edge(ctx, edge, status.GetPublicUrl() != "")
	check{e, "public-url"}.publicURL(ctx, status.GetPublicUrl())
	check{e, "sign-in"}.signIn(ctx, client)
	check{e, "people"}.removedPeople(ctx, client)
	check{e, "nodes"}.nodes(ctx, client)
	check{e, "files"}.files(status.GetConfigPath())
	check{e, "hooks"}.hooks()
	return nil
}

func (c check) service(status *approvaldv1.GetStatusResponse) {
	if status.GetLedgerError() != "" {
		nextStep := "Check the free space and permissions of the state directory, and close whatever else has ledger.db open."
		if status.GetDatabase() != nil {
			nextStep = "Check the free space of the PostgreSQL server, and read its log."
		}
		c.report(problem, nextStep, "The ledger takes no changes: %s", status.GetLedgerError())
	}
	if status.GetRestoreUnconfirmed() {
		c.report(problem, "Run `approvalctl restore --confirm`.", "The ledger has been restored, and only the admin is served until its credentials and grants are confirmed.")
	}
	if status.GetVersion() != version.String() {
		c.report(warning, "Restart approvald if it has been upgraded, or install the same release of both.",
			"approvald is %s, but approvalctl is %s.", status.GetVersion(), version.String())
	}
	c.otherwise("approvald %s answers, and its ledger takes changes.", status.GetVersion())
}

func (c check) config(status *approvaldv1.GetStatusResponse) {
	reload := "send approvald SIGHUP"
	if c.packaged() {
		reload = "run `sudo systemctl reload approvald`"
	}
	if status.GetConfigError() != "" {
		c.report(problem, "Correct the file, then "+reload+". Until then the old settings stay in force.", "%s", status.GetConfigError())
	}
	if status.GetConfigChanged() {
		c.report(warning, "To apply it, "+reload+".", "%s has changed since approvald read it.", status.GetConfigPath())
	}
	c.slips(status, 0)
	c.otherwise("The configuration is sound and in force.")
}

// slips reports approvald's warnings about one route or, for 0, about the rest of the file.
func (c check) slips(status *approvaldv1.GetStatusResponse, route int) {
	for _, slip := range status.GetConfigWarnings() {
		level := warning
		if slip.GetBlocking() {
			level = problem
		}
		if int(slip.GetRoute()) == route {
			c.report(level, slip.GetNextStep(), "%s", slip.GetMessage())
		}
	}
}

// localConfig looks for the commonest reason why approvald does not start.
func (c check) localConfig() {
	if c.state == "" {
		return
	}
	if _, err := config.Load(c.configPath()); err != nil && !errors.Is(err, os.ErrPermission) {
		c.report(problem, "Correct the file, then start approvald.", "%v", err)
	}
}

func (e *examination) configPath() string {
	if e.packaged() && cli.Settings().ConfigFile == "" {
		return settings.SystemConfigDir + "/config.yaml"
	}
	return cli.Settings().ConfigPath(e.state)
}

func (e *examination) print(cmd *cobra.Command) error {
	out := cli.Stdout(cmd)
	if cli.WantsJSON(cmd) {
		var findings []any
		for _, f := range e.findings {
			findings = append(findings, map[string]any{
				"check": f.check, "severity": string(f.severity), "message": strings.ToValidUTF8(f.message, "?"), "nextStep": strings.ToValidUTF8(f.nextStep, "?"),
			})
		}
		report, err := structpb.NewStruct(map[string]any{"findings": findings, "problems": e.counts[problem], "warnings": e.counts[warning]})
		if err != nil {
			return err
		}
		return out.JSON(report)
	}
	colours := map[severity]func(string) cli.Span{fine: cli.Green, warning: cli.Yellow, problem: cli.Red}
	for _, f := range e.findings {
		lead := cli.Line{colours[f.severity](fmt.Sprintf("%-9s", f.severity)), cli.Dim(fmt.Sprintf("%-12s", f.check))}
		for line := range strings.Lines(f.message + "\n" + f.nextStep) {
			out.Line(append(lead, cli.Plain(strings.TrimSpace(line)))...)
			lead = cli.Line{cli.Plain(strings.Repeat(" ", lead.Width()))}
		}
	}
	out.Line()
	out.Linef("Problems: %d. Warnings: %d.", e.counts[problem], e.counts[warning])
	return nil
}
