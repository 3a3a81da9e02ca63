package jobs

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/timespec"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// jobFlags are the flags of add and edit.
type jobFlags struct {
	name, description, key, agent, session string
	at, cron, zone                         string
	every, timeout                         cli.Duration
	text, node, cwd                        string
	env                                    []string
	exact, keep, paused                    bool
}

func (f *jobFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.name, "name", "", "a `name` (default the start of the command or text)")
	flags.StringVar(&f.description, "description", "", "`words` about the job")
	flags.StringVar(&f.cron, "cron", "", "run when this cron `expression` matches")
	flags.StringVar(&f.zone, "tz", "", "the IANA time `zone` of --cron (default that of approvald's machine)")
	flags.BoolVar(&f.exact, "exact", false, "do not spread a job for the top of the hour over five minutes")
	flags.Var(&f.every, "every", "run at this interval")
	flags.StringVar(&f.at, "at", "", "run once, at this `time` or after this long")
	flags.BoolVar(&f.keep, "keep", false, "keep a job with --at once it has run")
	flags.StringVar(&f.text, "text", "", "queue this `text` for the agent, and run no command")
	flags.StringVar(&f.agent, "agent", "", "the `agent` that gets the text, or in whose name the command is asked for (default main)")
	flags.StringVar(&f.session, "session", "", "the agent's session `key`")
	flags.StringVar(&f.node, "node", "", "the `node` that runs the command (default jobs.node, or the only one)")
	flags.StringVar(&f.cwd, "cwd", "", "the `directory` on the node")
	flags.StringArrayVarP(&f.env, "env", "e", nil, "set `NAME=VALUE` for the command; reviewers see only the name")
	flags.Var(&f.timeout, "run-timeout", "how long the command may run (default 10m)")
	cmd.MarkFlagsMutuallyExclusive("cron", "every", "at")
}

// apply changes those parts of a definition that the command line names.
func (f *jobFlags) apply(cmd *cobra.Command, d *approvaldv1.JobDefinition, argv []string) error {
	given := cmd.Flags().Changed
	set := func(flag string, field *string, value string) {
		if given(flag) {
			*field = value
		}
	}
	set("name", &d.Name, f.name)
	set("description", &d.Description, f.description)
	set("agent", &d.AgentId, f.agent)
	set("session", &d.SessionKey, f.session)
	if err := f.applySchedule(given, d); err != nil {
		return err
	}
	switch {
	case given("text") && len(argv) > 0:
		return cli.Usagef("give --text or a command, not both")
	case given("text") && d.GetText() == nil:
		d.Task = &approvaldv1.JobDefinition_Text{Text: &approvaldv1.JobText{}}
	case len(argv) > 0 && d.GetCommand() == nil:
		d.Task = &approvaldv1.JobDefinition_Command{Command: &approvaldv1.JobCommand{}}
	case d.Task == nil:
		return cli.Usagef("give --text TEXT, or a command after --")
	}
	command := d.GetCommand()
	if command == nil {
		if given("node") || given("cwd") || given("env") || given("run-timeout") {
			return cli.Usagef("--node, --cwd, --env and --run-timeout are for a command")
		}
		set("text", &d.GetText().Text, f.text)
		return nil
	}
	if len(argv) > 0 {
		command.Argv = argv
	}
	set("node", &command.Node, f.node)
	set("cwd", &command.Cwd, f.cwd)
	if given("run-timeout") {
		command.Timeout = durationpb.New(time.Duration(f.timeout))
	}
	if given("env") {
		command.Env = map[string]string{}
	}
	for _, pair := range f.env {
		name, value, ok := strings.Cut(pair, "=")
		if ok {
			command.Env[name] = value
		} else if pair != "" {
			return cli.Usagef("--env wants NAME=VALUE")
		}
	}
	return nil
}

func (f *jobFlags) applySchedule(given func(string) bool, d *approvaldv1.JobDefinition) error {
	switch {
	case given("cron"):
		cron := &approvaldv1.CronSchedule{Expression: f.cron, TimeZone: d.GetSchedule().GetCron().GetTimeZone()}
		// --exact stays. A spread is left for approvald to give, as only some expressions get one.
		if stagger := d.GetSchedule().GetCron().GetStagger(); stagger.AsDuration() == 0 {
			cron.Stagger = stagger
		}
		d.Schedule, d.DeleteAfterRun = &approvaldv1.Schedule{Kind: &approvaldv1.Schedule_Cron{Cron: cron}}, nil
	case given("every"):
		every := &approvaldv1.IntervalSchedule{Interval: durationpb.New(time.Duration(f.every))}
		d.Schedule, d.DeleteAfterRun = &approvaldv1.Schedule{Kind: &approvaldv1.Schedule_Every{Every: every}}, nil
	case given("at"):
		at, err := timespec.Future(f.at, time.Now())
		if err != nil {
			return cli.Usagef("--at: %w", err)
		}
		d.Schedule = &approvaldv1.Schedule{Kind: &approvaldv1.Schedule_At{At: timestamppb.New(at)}}
	case d.Schedule == nil:
		return cli.Usagef("say when it runs, with --cron, --every or --at")
	}
	cron := d.GetSchedule().GetCron()
	switch {
	case cron == nil && (given("tz") || given("exact")):
		return cli.Usagef("--tz and --exact go with --cron")
	case d.GetSchedule().GetAt() == nil && given("keep"):
		return cli.Usagef("--keep goes with --at")
	case given("keep"):
		d.DeleteAfterRun = new(!f.keep)
	}
	if given("tz") {
		cron.TimeZone = f.zone
	}
	if given("exact") {
		cron.Stagger = map[bool]*durationpb.Duration{true: {}}[f.exact]
	}
	return nil
}

// beforeDash checks the arguments that come before "--". Those after it are the job's command.
func beforeDash(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args = args[:dash]
		}
		if len(args) > len(names) {
			return cli.Usagef("put -- before the command")
		}
		return cli.Args(names...)(cmd, args)
	}
}

func addCommand() *cobra.Command {
	f := &jobFlags{}
	cmd := &cobra.Command{
		Use:   "add (--cron EXPR | --every D | --at TIME) (--text TEXT | -- COMMAND...)",
		Short: "Add a job",
		Long:  "Add a job. Each run of a command is an approval, and runs on a node. Text goes to the agent's inbox.",
		Example: `  approvalctl jobs add --name backup --cron "30 3 * * *" --tz Europe/Berlin --cwd /srv/app -- make backup
  approvalctl jobs add --every 2h --text "Look at the open pull requests."`,
		Args: beforeDash(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, argv []string) error {
			d := &approvaldv1.JobDefinition{Key: f.key}
			if cmd.Flags().Changed("paused") {
				d.Enabled = new(!f.paused)
			}
			if err := f.apply(cmd, d, argv); err != nil {
				return err
			}
			response, err := client.Jobs().CreateJob(cmd.Context(), &approvaldv1.CreateJobRequest{Definition: d})
			if err != nil {
				return err
			}
			return report(cmd, response)
		}),
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&f.paused, "paused", false, "add it without letting it run")
	cmd.Flags().StringVar(&f.key, "key", "", "if a job has this `key`, change that one instead; for scripts that run again")
	return cmd
}

func editCommand() *cobra.Command {
	f := &jobFlags{}
	cmd := onJob("edit", "Change a job, which revokes its grants", func(cmd *cobra.Command, client *sdk.Client, job *approvaldv1.Job) error {
		if err := f.apply(cmd, job.GetDefinition(), cmd.Flags().Args()[1:]); err != nil {
			return err
		}
		response, err := client.Jobs().UpdateJob(cmd.Context(), &approvaldv1.UpdateJobRequest{Id: job.GetId(), Definition: job.GetDefinition(), ExpectedRevision: job.GetRevision()})
		if err != nil {
			return err
		}
		return report(cmd, response)
	})
	cmd.Use, cmd.Args = "edit JOB [-- COMMAND...]", beforeDash("JOB")
	cmd.Long = "Change the parts of a job that you name, which revokes its grants. --env replaces all variables, and --env '' leaves none."
	f.register(cmd)
	return cmd
}
