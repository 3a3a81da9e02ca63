package jobs

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/inbox"
)

const (
	// trialTime is how long a change to a job waits for its node's opinion.
	trialTime = 10 * time.Second
	// shellOperators are what OpenClaw's node host refuses in a shell's text, since it cannot tell what that would run.
	shellOperators = ";&|<>"
	// useAScript goes into the message itself, since OpenClaw's command line prints no next step.
	useAScript = "; pipes, redirections and && must go into a script on the node"
	nameIt     = "Make that script executable, and give its path as the command."
)

var errShellOperators = fault.New(fault.InvalidRequest, "a node takes no such shell text under an approval"+useAScript, nameIt)

// formsOf returns the ways to put a command to its node, the best first. OpenClaw's command line wraps every --command
// in `sh -lc`, inside which its node host starts no script and sets no variable. One plain command can do without.
func formsOf(command *pb.JobCommand) [][]string {
	argv := command.Argv
	if len(argv) != 3 || argv[0] != "sh" || argv[1] != "-lc" {
		return [][]string{argv}
	}
	plain, isPlain := shell.SimpleCommand(argv[2])
	switch {
	case !isPlain:
		return [][]string{argv}
	case len(command.Env) > 0:
		return [][]string{plain}
	}
	return [][]string{argv, plain}
}

// shellArguments returns what a command gives to a shell that it cannot do without, or nil.
func shellArguments(command *pb.JobCommand) []string {
	forms := formsOf(command)
	if argv := forms[len(forms)-1]; shell.IsShell(path.Base(argv[0])) {
		return argv[1:]
	}
	return nil
}

func (s *Service) nodeOf(ctx context.Context, command *pb.JobCommand) (string, error) {
	return s.Nodes.Runner(ctx, cmp.Or(strings.TrimSpace(command.Node), s.Config().Jobs.Node))
}

// prepare has the node turn a command into the plan that reviewers see. That runs nothing.
// If the node refuses the command, the reason is InvalidRequest.
func (s *Service) prepare(ctx context.Context, caller *access.Caller, nodeID string, d *pb.JobDefinition) (*pb.PrepareRunResponse, error) {
	command := d.GetCommand()
	var said string
	for _, argv := range formsOf(command) {
		prepared, err := s.Nodes.PrepareRun(ctx, caller, &pb.PrepareRunRequest{NodeId: nodeID, Argv: argv, Cwd: command.Cwd, SessionKey: d.SessionKey})
		failure, failed := errors.AsType[*fault.Error](err)
		if !failed || failure.Metadata["node_code"] != "INVALID_REQUEST" {
			return prepared, err
		}
		// The further lines are advice for a model.
		said, _, _ = strings.Cut(maskEnv(failure.Metadata["node_message"], command.Env), "\n")
	}
	message := "the node refuses this command: " + said
	if shellArguments(command) != nil {
		return nil, fault.New(fault.InvalidRequest, message+useAScript, nameIt)
	}
	return nil, fault.New(fault.InvalidRequest, message, "Check that the directory, and any script that it names, are on the node.")
}

// tryOut refuses a change that would schedule a command which cannot run, while somebody is there to hear why.
// current is nil for a new job. What is wrong with the definition itself is left for the change to find.
func (s *Service) tryOut(ctx context.Context, current *entry, given *pb.JobDefinition) error {
	command := given.GetCommand()
	agent, err := inbox.AgentOf(given.GetAgentId(), given.GetSessionKey())
	if isWellFormed := err == nil && checkCommand(command) == nil && command.Input == ""; !isWellFormed {
		return nil
	}
	willRun := *cmp.Or(given.Enabled, new(current == nil || current.Enabled))
	if !willRun || current != nil && current.Enabled && proto.Equal(command, current.definition.GetCommand()) {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	nodeID, err := s.nodeOf(ctx, command)
	switch {
	case err == nil:
		_, err = s.prepare(ctx, access.JobCaller(access.Requester{}, "", agent), nodeID, given)
	case command.Node != "" || fault.ReasonOf(err) != fault.NodeUnavailable:
		return err
	}
	switch {
	case err == nil || fault.ReasonOf(err) == fault.InvalidRequest:
		return err
	case strings.ContainsAny(strings.Join(shellArguments(command), " "), shellOperators):
		return errShellOperators
	}
	// A node that is away, or yet to be paired, may be there by the first run.
	return nil
}
