package action

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/internal/words"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
)

// place lists where an action happens: all that a widened grant still holds fixed.
func (a *Action) place() []string { return a.placeIn(cmp.Or(a.exec.GetCwd(), a.plugin.GetCwd())) }

// placeIn is place for another directory.
func (a *Action) placeIn(dir string) []string {
	execDir, pluginDir := dir, ""
	if a.exec == nil {
		execDir, pluginDir = "", dir
	}
	place := []string{words.Of(a.kind), a.agent, a.exec.GetHost(), a.exec.GetNodeId(), execDir, pluginDir, a.plugin.GetPluginId(), a.plugin.GetToolName()}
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
	case a.question != nil:
		content := []string{a.question.Title, a.question.Detail}
		for _, choice := range a.question.Choices {
			content = append(content, choice.GetLabel())
		}
		return content
	case a.proposal != nil:
		return []string{a.proposal.ProposalHash}
	case a.plugin.ToolName != "" && a.plugin.ArgumentsJson != "":
		return []string{a.plugin.ArgumentsJson}
	}
	// With no tool call to bind, the words are all that tells one such action from another.
	return []string{a.plugin.ArgumentsJson, a.plugin.Title, a.plugin.Description, a.plugin.Detail}
}

// Binding returns the digest that a use of the allow must match.
func (a *Action) Binding(key *keyring.Key) []byte {
	// Whoever spends a question's allow may know only its id and its files.
	parts := []string{words.Of(a.kind)}
	if a.question == nil {
		parts = slices.Concat(a.place(), []string{a.session}, a.content())
	}
	digest := key.Digest(a.withAttachments("binding"), parts...)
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
