package grants

import (
	"cmp"
	"fmt"
	"path"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/action"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Imagine returns the routed request that an agent token would make for an action. It stores nothing.
func (s *Service) Imagine(q ledger.Querier, current *config.Config, tokenName string, raw *pb.Action) (*action.Request, error) {
	tokenName = cmp.Or(tokenName, "agent")
	token, err := store.LiveTokenNamed(q, tokenName)
	if err != nil {
		return nil, err
	}
	if token == nil || token.Role != pb.TokenRole_TOKEN_ROLE_AGENT {
		return nil, fault.New(fault.NotFound, fmt.Sprintf("there is no agent token named %.70q", tokenName), "See `approvalctl token list`.")
	}
	agent := &access.Caller{Role: access.Agent, Name: token.Name, TokenID: token.ID, AgentID: token.AgentID}
	in := action.Context{Key: s.key, Names: s.names, NodeName: func(string) string { return "" }}
	req, err := action.Prepare(in, agent, &pb.RequestApprovalRequest{Action: raw, UseGrants: true})
	if err != nil {
		return nil, err
	}
	req.Record.Consent, _ = policy.Route(current, req.Record.Requester, req.Call)
	return req, nil
}

// Create stores the grant that allow-always would make of a request that has not been made.
func (s *Service) Create(caller *access.Caller, current *config.Config, req *pb.CreateGrantRequest) (*pb.CreateGrantResponse, error) {
	sample, terms, err := sampleOf(req)
	if err != nil {
		return nil, err
	}
	response := &pb.CreateGrantResponse{}
	return response, s.ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		imagined, err := s.Imagine(tx, current, req.Token, sample)
		if err != nil {
			return err
		}
		if why := uselessBecause(current, imagined); why != "" {
			return fault.New(fault.NotOffered, "no grant can cover this, because "+why, "See `approvalctl rules test`.")
		}
		imagined.Show(policy.Verdict{Covers: make([]policy.Cover, len(imagined.Call.Parts()))})
		if err := policy.CheckTerms(imagined.Record.Presentation.GrantOffer, terms); err != nil {
			return err
		}
		planned, err := s.Plan(tx, imagined.Record, imagined.GrantSubject, terms)
		if err != nil {
			return err
		}
		response.Created, response.Grant = planned[0].Sequence == 0, planned[0].Snapshot(tx.Reading)
		return s.Add(tx, planned)
	})
}

// sampleOf returns an action that the wanted grant covers, and the terms that widen it to that grant.
func sampleOf(req *pb.CreateGrantRequest) (*pb.Action, *pb.GrantTerms, error) {
	root := path.Clean(req.Project)
	if !path.IsAbs(root) || root == "/" {
		return nil, nil, fault.Invalid("project must be the absolute path of a directory below /")
	}
	sample, terms := &pb.Action{Workspace: &pb.Workspace{Root: root}}, &pb.GrantTerms{Lifetime: req.Lifetime, Suggested: true}
	tool := &pb.Action_Plugin{Plugin: &pb.PluginAction{Title: "Call a tool", Description: "Granted beforehand.", ToolName: "tool", Cwd: root}}
	switch hasPrefix, hasDomain := len(req.Prefix) > 0, req.Domain != ""; {
	case hasPrefix && !req.Edits && !hasDomain:
		sample.Kind = &pb.Action_Exec{Exec: &pb.ExecAction{Argv: req.Prefix, Cwd: root}}
		terms.Suggested, terms.WholeProject, terms.PrefixLength = false, true, int32(len(req.Prefix))
	case req.Edits && !hasPrefix && !hasDomain:
		sample.Kind, sample.Workspace.Writes = tool, []string{path.Join(root, "file")}
	case hasDomain && !hasPrefix && !req.Edits:
		sample.Kind, sample.Workspace.Url = tool, "https://"+req.Domain
		if address := (&config.Call{Action: sample}).Fetches(); address == nil || address.Host != req.Domain {
			return nil, nil, fault.Invalid("domain must be one host, like go.dev, with no scheme, path or *")
		}
	default:
		return nil, nil, fault.Invalid("give exactly one of prefix, edits and domain")
	}
	return sample, terms, nil
}

func uselessBecause(current *config.Config, req *action.Request) string {
	verdict := policy.Restrict(current, req.Call)
	if verdict.Answer != nil {
		return "the rule " + verdict.Answer.Rules[0] + " denies it"
	}
	obstacle := ""
	if part := req.Call.Parts()[0]; !part.Coverable() {
		obstacle = string(part.Obstacle)
	}
	return cmp.Or(string(req.Breach), obstacle, verdict.Uncoverable)
}
