package jobs

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/inbox"
	"github.com/approvald/approvald/services/approvald/internal/schedule"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	maxDefinitionBytes = 32 << 10
	maxNameLength      = 200
	defaultNameLength  = 60
	maxSummaryLength   = 2000
	maxTimeout         = 24 * time.Hour
)

var errInput = fault.New(fault.InvalidRequest, "a node cannot give a command any input", "Put the input in a file on the node, and name that.")

// normalize checks a definition, and returns it with its defaults and without Enabled. previous may be nil.
func normalize(given, previous *pb.JobDefinition, now timestamp.Millis) (d *pb.JobDefinition, err error) {
	switch {
	case given == nil:
		return nil, fault.Invalid("definition is required")
	case proto.Size(given) > maxDefinitionBytes:
		return nil, fault.Oversized("the job", maxDefinitionBytes, "bytes")
	case max(utf8.RuneCountInString(given.Name), utf8.RuneCountInString(given.Key)) > maxNameLength:
		return nil, fault.Oversized("the job's name or key", maxNameLength, "characters")
	case sanitize.HasHidden(given.Key):
		return nil, fault.Invalid("the job's key must be printable")
	}
	d = proto.CloneOf(given)
	d.Enabled = nil
	if d.Schedule, err = schedule.Normalize(d.Schedule, previous.GetSchedule(), now); err != nil {
		return nil, err
	}
	if d.Schedule.GetAt() != nil && d.DeleteAfterRun == nil {
		d.DeleteAfterRun = new(true)
	}
	var start string
	switch task := d.Task.(type) {
	case *pb.JobDefinition_Text:
		err = inbox.CheckText(task.Text.GetText())
		start, _, _ = strings.Cut(strings.TrimSpace(sanitize.Prose(task.Text.GetText())), "\n")
	case *pb.JobDefinition_Command:
		err = checkCommand(task.Command)
		start = strings.Join(sanitize.Argv(task.Command.GetArgv()), " ")
	default:
		err = fault.Invalid("a job needs a text or a command")
	}
	d.Name = cmp.Or(strings.TrimSpace(d.Name), chattext.Cut(strings.TrimSpace(start), defaultNameLength))
	return d, err
}

func checkCommand(command *pb.JobCommand) error {
	if len(command.GetArgv()) == 0 || strings.TrimSpace(command.Argv[0]) == "" {
		return fault.Invalid("the command needs a program to run")
	}
	if timeout := command.Timeout.AsDuration(); timeout != 0 && (timeout < time.Millisecond || timeout > maxTimeout) {
		return fault.Invalid("the command's timeout must be between a millisecond and 24 hours")
	}
	if err := action.CheckNodeVariables(formsOf(command)[0], command.Env); err != nil {
		return err
	}
	// What no approval could be asked for is refused now, and not at every run.
	_, err := action.Read(&access.Caller{}, &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Argv: command.Argv, Cwd: command.Cwd, Env: command.Env}}})
	return err
}

// summaryOf returns a job's task, sanitized and on one line.
func summaryOf(d *pb.JobDefinition) string {
	if command := d.GetCommand(); command != nil {
		return chattext.Cut(shell.Join(sanitize.Argv(command.Argv)), maxSummaryLength)
	}
	return chattext.Cut(strings.Join(strings.Fields(sanitize.Prose(d.GetText().GetText())), " "), maxSummaryLength)
}

// describeSchedule is for the journal.
func describeSchedule(s *pb.Schedule) string {
	switch {
	case s.GetAt() != nil:
		return "at " + s.GetAt().AsTime().Format(time.RFC3339)
	case s.GetEvery() != nil:
		return fmt.Sprint("every ", s.GetEvery().Interval.AsDuration())
	}
	return sanitize.Escape(strings.TrimSpace("cron " + s.GetCron().GetExpression() + " " + s.GetCron().GetTimeZone()))
}
