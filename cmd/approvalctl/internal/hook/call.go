package hook

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/cmd/approvalctl/internal/pass"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// call is one use of a tool by an agent.
type call struct {
	input
	dialect *dialect
	agent   string
	place   *pass.Place
	fields  map[string]jsontext.Value
	// mayPass is whether pass rules apply.
	mayPass bool
	// noPass is whether plain reads need cover even as parts of a longer line.
	noPass bool
	// repeated marks the look after an allow, which has no use for the checks of a line's parts.
	repeated bool
	// seen digests the files that the question rests on.
	seen hash.Hash
	// question is nil if the call is not gated.
	question *sdk.Request
	// options and started are the hook's own.
	options Options
	started time.Time
}

// tool turns a call into the question for a reviewer, or into nil if it is not gated.
type tool func(*call) (*sdk.Request, error)

// examine works out what to ask about a call, from its input and the files as they are now.
func (d *dialect) examine(in input, mayPass, noPass bool) (*call, error) {
	if err := in.normalize(); err != nil {
		return nil, err
	}
	return d.describe(&call{input: in, mayPass: mayPass && !noPass, noPass: noPass})
}

// examineAgain works out the question once more, from the files as they are now, but for the checks of a line's parts.
func (c *call) examineAgain() (*call, error) {
	return c.dialect.describe(&call{input: c.input, noPass: c.noPass, repeated: true})
}

func (d *dialect) describe(c *call) (*call, error) {
	in := c.input
	c.dialect, c.agent, c.place, c.seen = d, d.title, pass.At(in.Cwd), sha256.New()
	c.place.SetRoot(append([]string{os.Getenv(d.rootSetting)}, in.Roots...)...)
	if err := json.Unmarshal(in.ToolInput, &c.fields); err != nil {
		return nil, err
	}
	describe := d.tools[in.ToolName]
	if describe == nil || in.MCP.Tool != "" {
		describe = otherTool
	}
	req, err := describe(c)
	if req == nil || err != nil {
		return c, err
	}
	// A grant is for one directory, so a call from an unknown one neither makes nor uses any.
	req.OnceOnly = req.OnceOnly || c.place.Dir() == ""
	req.Action.SessionKey, _ = d.sessions(in)
	c.question = req
	return c, nil
}

// sessions returns the key of the session that asks and, for a sub-agent, of its parent.
func (d *dialect) sessions(in input) (own, parent string) {
	id := cmp.Or(in.SessionID, in.ConversationID)
	if id == "" {
		return "", ""
	}
	own = d.name + ":" + id
	if in.AgentID != "" {
		return own + ":" + in.AgentID, own
	}
	return own, ""
}

// text returns the first of these fields of the tool's input that holds some text.
func (c *call) text(names ...string) (text string) {
	for _, name := range names {
		if json.Unmarshal(c.fields[name], &text) == nil && text != "" {
			break
		}
	}
	return text
}

// paths returns the files and directories that the tool's input names.
func (c *call) paths() (paths []string) {
	for _, name := range []string{"file_path", "notebook_path", "absolute_path", "path", "dir_path"} {
		if path := c.text(name); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func shellTool(c *call) (*sdk.Request, error) {
	exec := &approvaldv1.ExecAction{Command: c.text("command"), Warning: c.text("description")}
	if strings.TrimSpace(exec.Command) == "" {
		return nil, errors.New("the hook's input has no command")
	}
	if dir := c.text(c.dialect.dirFields...); dir != "" && !c.Remote {
		located, certain := c.place.Locate(dir)
		if !certain {
			return nil, fmt.Errorf("the directory %q can be read in more than one way; give its plain absolute path, or use cd", dir)
		}
		c.place = c.place.In(located)
	}
	exec.Cwd = c.place.Dir()
	exec.Host = c.extraRights()
	if exec.Host != "" {
		c.mayPass = false
	} else if c.Sandbox {
		exec.Host = "sandbox"
	}
	action := &approvaldv1.Action{Kind: &approvaldv1.Action_Exec{Exec: exec}}
	if c.repeated {
		action.Workspace = c.place.Workspace()
		return &sdk.Request{Action: action}, nil
	}
	workspace, onlyReads := c.place.Check(exec.Command)
	if c.mayPass && onlyReads {
		return nil, nil
	}
	if c.noPass {
		pass.VouchForNothing(workspace)
	}
	action.Workspace = workspace
	return &sdk.Request{Action: action}, nil
}

func monitorTool(c *call) (*sdk.Request, error) {
	if c.fields["command"] == nil {
		return otherTool(c)
	}
	return shellTool(c)
}

// powerShellTool makes the script one argument. Read as POSIX shell, `a \; b` would pass for a single command.
func powerShellTool(c *call) (*sdk.Request, error) {
	c.mayPass = false
	req, err := shellTool(c)
	if err == nil {
		exec := req.Action.GetExec()
		exec.Command, exec.Argv = "", []string{"pwsh", "-Command", exec.Command}
		req.Action.Workspace.Parts = nil
	}
	return req, err
}

// readTool shows the model what is in files.
func readTool(c *call) (*sdk.Request, error) {
	paths := c.paths()
	if len(paths) == 0 {
		paths = []string{"."}
	}
	if c.mayPass && !slices.ContainsFunc(paths, func(path string) bool { return !c.place.Readable(path) }) {
		return nil, nil
	}
	req, err := otherTool(c)
	req.Action.Workspace = c.place.Tool(paths, nil)
	return req, err
}

// listTool neither changes a file nor shows its content.
func listTool(c *call) (*sdk.Request, error) {
	if c.mayPass {
		return nil, nil
	}
	return otherTool(c)
}

// dialogTool is a question for the agent's own user, which needs no permission.
func dialogTool(*call) (*sdk.Request, error) { return nil, nil }

// otherTool shows a call by its arguments.
func otherTool(c *call) (*sdk.Request, error) {
	server, name := c.MCP.Server, c.MCP.Tool
	if rest, isMCP := strings.CutPrefix(c.ToolName, "mcp__"); isMCP && name == "" {
		server, name, _ = strings.Cut(rest, "__")
	}
	var plugin *approvaldv1.PluginAction
	if name == "" {
		plugin = gate.Plugin(strings.Join(append([]string{c.ToolName}, c.paths()...), " "), fmt.Sprintf("%s wants to use the tool %s.", c.agent, c.ToolName))
	} else {
		plugin = gate.Plugin(name, fmt.Sprintf("%s wants to call %s on the MCP server %s.", c.agent, name, server))
		plugin.PluginId = gate.ServerID(server)
	}
	plugin.ArgumentsJson = gate.Arguments(c.ToolInput)
	req := c.pluginRequest(plugin)
	req.Action.Workspace.Url = pass.URL(c.ToolInput)
	// A path means something to this machine only in the agent's own tools.
	req.OnceOnly = name == "" && !c.allOrdinary(c.paths())
	return req, nil
}

func (c *call) pluginRequest(plugin *approvaldv1.PluginAction) *sdk.Request {
	plugin.ToolName, plugin.Cwd = c.ToolName, c.place.Dir()
	return &sdk.Request{Action: &approvaldv1.Action{Kind: &approvaldv1.Action_Plugin{Plugin: plugin}, Workspace: c.place.Workspace()}}
}

// allOrdinary decides whether grants apply: one for a whole tool must not reach beyond the project's own files.
func (c *call) allOrdinary(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { return !c.place.Ordinary(path) })
}
