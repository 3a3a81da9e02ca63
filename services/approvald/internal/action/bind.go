package action

import (
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/risk"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

// place lists where an action happens: all that a widened grant still holds fixed.
func (a *Action) place() []string {
	place := []string{words.Of(a.kind), a.agent, a.exec.GetHost(), a.exec.GetNodeId(), a.exec.GetCwd(), a.plugin.GetCwd(), a.plugin.GetPluginId(), a.plugin.GetToolName()}
	return append(place, envParts(a.exec.GetEnv())...)
}

// envParts begins with a count, so that whatever follows cannot pass for a variable.
func envParts(env map[string]string) []string {
	parts := []string{strconv.Itoa(len(env))}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		parts = append(parts, name, env[name])
	}
	return parts
}

// content lists what an action does.
func (a *Action) content() []string {
	switch {
	case a.exec != nil:
		return append([]string{a.exec.Command}, a.exec.Argv...)
	case a.proposal != nil:
		return []string{a.proposal.ProposalHash}
	case a.plugin.ToolName != "" && a.plugin.ArgumentsJson != "":
		return []string{a.plugin.ArgumentsJson}
	}
	// With no tool call to bind, the words are all that tells one such action from another.
	return []string{a.plugin.ArgumentsJson, a.plugin.Title, a.plugin.Description, a.plugin.Detail}
}

// plainArguments returns the arguments of a command that a prefix can safely stand for, or nil.
func (a *Action) plainArguments(risks []pb.Risk) []string {
	if a.exec == nil || slices.ContainsFunc(risks, risk.IsOpaque) {
		return nil
	}
	argv, simple := shell.SimpleCommand(a.exec.Command)
	if !simple || len(a.exec.Argv) > 0 && !slices.Equal(argv, a.exec.Argv) {
		return nil
	}
	return argv
}

// grantSubject returns how grants see the action, and what a reviewer may make of it.
func (a *Action) grantSubject(key *keyring.Key, caller *access.Caller, risks []pb.Risk) (*policy.GrantSubject, *pb.GrantOffer) {
	requester := caller.Requester().Key()
	digest := func(purpose string, parts []string) keyring.Digest {
		return key.Digest(purpose, slices.Concat([]string{requester}, a.place(), parts)...)
	}
	subject := &policy.GrantSubject{Exact: digest("exact", a.content()), Session: a.session}
	offer := &pb.GrantOffer{Session: a.session != "", Tool: a.plugin.GetToolName() != ""}
	if offer.Tool {
		subject.Tool = digest("tool", nil)
	}
	if argv := a.plainArguments(risks); argv != nil {
		offer.PrefixArguments = sanitize.Argv(argv)[:min(len(argv), policy.MaxPrefix)]
		for i := range offer.PrefixArguments {
			subject.Prefixes = append(subject.Prefixes, digest("prefix", argv[:i+1]))
		}
	}
	return subject, offer
}

// Binding returns the digest that a use of the allow must match.
func (a *Action) Binding(key *keyring.Key) []byte {
	digest := key.Digest("binding", slices.Concat(a.place(), []string{a.session}, a.content())...)
	return digest[:]
}

// RunDigest returns what a requester's run id is stored as, or nil if there is none.
func RunDigest(key *keyring.Key, runID string) []byte {
	if runID == "" {
		return nil
	}
	digest := key.Digest("run", runID)
	return digest[:16]
}

// NodeRun is what a node's system.run is checked against, and then given. It is raw, so it is never stored.
type NodeRun struct {
	NodeID string
	Plan   *structpb.Struct
	Env    keyring.Digest
}

// EnvDigest returns the digest of a node run's variables.
func EnvDigest(key *keyring.Key, env map[string]string) keyring.Digest {
	return key.Digest("env", envParts(env)...)
}

func (a *Action) nodeRun(key *keyring.Key) *NodeRun {
	if a.exec.GetHost() != hostNode {
		return nil
	}
	return &NodeRun{NodeID: a.exec.NodeId, Plan: a.exec.SystemRunPlan, Env: EnvDigest(key, a.exec.Env)}
}
