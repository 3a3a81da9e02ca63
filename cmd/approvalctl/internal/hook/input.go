package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxInput = 16 << 20

var byteOrderMark = []byte("\ufeff")

// input holds the fields of all four dialects that matter here.
type input struct {
	Event      string         `json:"hook_event_name"`
	SessionID  string         `json:"session_id"`
	AgentID    string         `json:"agent_id"`
	TurnID     string         `json:"turn_id"`
	Cwd        string         `json:"cwd"`
	ToolName   string         `json:"tool_name"`
	ToolInput  jsontext.Value `json:"tool_input"`
	ToolUseID  string         `json:"tool_use_id"`
	Mode       string         `json:"permission_mode"`
	Transcript string         `json:"transcript_path"`

	// Of the events that begin and end a turn.
	Prompt       string `json:"prompt"`
	LastMessage  string `json:"last_assistant_message"`
	Response     string `json:"prompt_response"`
	Notification string `json:"notification_type"`
	Status       string `json:"status"`

	// Codex's.
	Remote bool `json:"tool_target_is_remote"`

	// Gemini's.
	MCP struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`

	// Cursor's. Command is the shell command of one event, and the MCP server's of another.
	ConversationID string   `json:"conversation_id"`
	GenerationID   string   `json:"generation_id"`
	Roots          []string `json:"workspace_roots"`
	Command        string   `json:"command"`
	URL            string   `json:"url"`
	Sandbox        bool     `json:"sandbox"`
}

// readInput returns what it could read even with an error, because the event decides how a denial is spelled.
// Names are matched exactly and may not repeat, so the hook cannot read another call than the agent makes.
func readInput(stdin io.Reader) (in input, err error) {
	text, err := io.ReadAll(io.LimitReader(stdin, maxInput+1))
	if err != nil {
		return in, fmt.Errorf("read the hook's input: %w", err)
	}
	err = json.Unmarshal(bytes.TrimPrefix(text, byteOrderMark), &in)
	switch {
	case len(text) > maxInput:
		return in, fmt.Errorf("the hook's input is too large (the limit is %d MiB); split the call into smaller ones", maxInput>>20)
	case err != nil:
		return in, fmt.Errorf("the hook's input is not the JSON object that an agent sends: %w", err)
	}
	return in, nil
}

// normalize gives Cursor's events the shape of the others: a tool's name, and an object for its input.
func (in *input) normalize() error {
	in.SessionID, in.TurnID = cmp.Or(in.SessionID, in.ConversationID), cmp.Or(in.TurnID, in.GenerationID)
	if in.Cwd == "" && len(in.Roots) > 0 {
		in.Cwd = in.Roots[0]
	}
	if in.Remote {
		in.Cwd = "" // Nothing on this machine says what its paths lead to.
	}
	var err error
	switch in.Event {
	case cursorShell:
		in.ToolName = "Shell"
		in.ToolInput, err = json.Marshal(object{"command": in.Command})
	case cursorMCP:
		in.MCP.Server, in.MCP.Tool = cmp.Or(in.URL, in.Command, "unnamed"), in.ToolName
		var text string
		if json.Unmarshal(in.ToolInput, &text) == nil {
			in.ToolInput = jsontext.Value(cmp.Or(text, "{}"))
		}
	}
	switch {
	case in.ToolName == "":
		return errors.New("the hook's input has no tool_name")
	case in.ToolInput.Kind() != '{' || !in.ToolInput.IsValid():
		return errors.New("the hook's tool_input is not a JSON object")
	}
	return err
}
