package nodes

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const maxKeyBytes = 512

// InvokeNode sends a command, and returns the node's answer.
func (s *Service) InvokeNode(ctx context.Context, caller *access.Caller, req *pb.InvokeNodeRequest) (*pb.InvokeNodeResponse, error) {
	timeout, err := readTimeout(req.Timeout, defaultTimeout)
	switch {
	case err != nil:
		return nil, err
	case max(len(req.Command), len(req.IdempotencyKey), len(req.SessionKey)) > maxKeyBytes:
		return nil, fault.Oversized("command, idempotency_key or session_key", maxKeyBytes, "bytes")
	case req.ParamsJson != "" && !jsontext.Value(req.ParamsJson).IsValid(jsontext.AllowInvalidUTF8(true)):
		return nil, fault.Invalid("params_json must be one JSON value that repeats no name")
	}
	if err := mayInvoke(caller, req.Command); err != nil {
		return nil, err
	}
	inv := invocation{
		nodeID: strings.TrimSpace(req.NodeId), command: req.Command, params: req.ParamsJson,
		idempotencyKey: req.IdempotencyKey, sessionKey: req.SessionKey, timeout: timeout,
	}
	if inv.command == commandRun {
		inv.prepare = func(ctx context.Context, inv *invocation) error { return s.checkRun(ctx, caller, inv) }
	}
	o, err := s.dispatch(ctx, caller, inv)
	return &pb.InvokeNodeResponse{PayloadJson: o.payload, Inline: o.inline}, err
}

func mayInvoke(caller *access.Caller, command string) error {
	switch {
	case reserved(command):
		return fault.New(fault.InvalidRequest, "that command cannot be invoked", "For a node's exec policy, use `approvalctl nodes policy`.").
			OfNode(&pb.NodeRefusal{Cause: pb.NodeRefusalCause_NODE_REFUSAL_CAUSE_COMMAND_RESERVED, Command: command})
	case slices.Contains(adminCommands, command) && !caller.IsAdmin():
		return missingScope(access.ScopeAdmin)
	}
	return nil
}

func readTimeout(given *durationpb.Duration, fallback time.Duration) (time.Duration, error) {
	switch timeout := given.AsDuration(); {
	case timeout == 0:
		return fallback, nil
	case timeout < time.Millisecond || timeout > maxTimeout:
		return 0, fault.Invalid("the timeout must be between a millisecond and 24 hours")
	default:
		return timeout, nil
	}
}
