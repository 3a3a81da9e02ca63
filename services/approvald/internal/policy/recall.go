package policy

import (
	"encoding/json"
	"regexp"
	"strconv"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Recall rebuilds a call from what its reviewers were shown, since the request itself is never stored.
// Masked values stay masked, and the files that a tool touched are not known.
func Recall(kind pb.Kind, shown *pb.Presentation) *config.Call {
	action := &pb.Action{Workspace: &pb.Workspace{Root: shown.GetGrantOffer().GetProject()}}
	if exec := shown.GetExec(); exec != nil {
		recalled := &pb.ExecAction{Command: unescape(exec.Command), Argv: exec.Argv, Cwd: exec.Cwd, Host: exec.Host, NodeId: exec.NodeId, Env: map[string]string{}}
		for _, name := range exec.EnvNames {
			recalled.Env[name] = ""
		}
		action.Kind = &pb.Action_Exec{Exec: recalled}
	}
	if plugin := shown.GetPlugin(); plugin != nil {
		var arguments struct{ URL string }
		_ = json.Unmarshal([]byte(plugin.Arguments), &arguments) // Not every call has an object for arguments.
		action.Workspace.Url = arguments.URL
		action.Kind = &pb.Action_Plugin{Plugin: &pb.PluginAction{PluginId: plugin.PluginId, ToolName: plugin.ToolName, Cwd: plugin.Cwd}}
	}
	return &config.Call{Kind: kind, Agent: shown.GetAgentId(), Risks: shown.GetRisks(), Action: action, Recalled: true}
}

var escaped = regexp.MustCompile(`\\u\{[0-9A-F]{1,6}\}`)

func unescape(shown string) string {
	return escaped.ReplaceAllStringFunc(shown, func(found string) string {
		code, _ := strconv.ParseInt(found[len(`\u{`):len(found)-1], 16, 32) // The pattern admits only numbers.
		return string(rune(code))
	})
}
