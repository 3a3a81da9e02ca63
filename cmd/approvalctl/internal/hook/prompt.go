package hook

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/sdk"
)

const answeredAtPrompt = sdk.Withdrawal("Answered at Claude Code's own prompt.")

// claudePrompt notices that the prompt which Claude Code shows beside the hook has been answered. Claude Code does not
// tell the hook, so this reads two of its files. They only ever withdraw a request, and never allow one.
type claudePrompt struct {
	call *call

	// statusFile says at once that no prompt is left. It is empty where the prompt is not this call's.
	statusFile string
	sawPrompt  bool

	// transcript says that this very call is over, though other prompts remain.
	transcript transcript
	openCalls  map[string]bool
	finished   bool
}

func newClaudePrompt(c *call) *claudePrompt {
	p := &claudePrompt{call: c, transcript: transcript{path: c.Transcript}, openCalls: map[string]bool{}}
	var agent struct {
		Shape string `json:"requestShape"`
	}
	if c.AgentID != "" {
		stem := filepath.Join(strings.TrimSuffix(c.Transcript, ".jsonl"), "subagents", "agent-"+c.AgentID)
		p.transcript.path = stem + ".jsonl"
		// A sub-agent in the background shows no prompt until the hook has ended.
		if !readJSON(stem+".meta.json", &agent) || agent.Shape == "background" {
			return p
		}
	}
	if dir, err := claude.settings.userDir(); err == nil {
		p.statusFile = filepath.Join(dir, "sessions", os.Getenv("CLAUDE_PID")+".json")
	}
	return p
}

func readJSON(path string, into any) bool {
	text, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(text, into) == nil
}

func (p *claudePrompt) answered() bool {
	p.transcript.readNew(p.note)
	return p.finished && len(p.openCalls) == 0 || p.promptIsGone()
}

func (p *claudePrompt) promptIsGone() bool {
	var session struct {
		ID         string `json:"sessionId"`
		Status     string `json:"status"`
		WaitingFor string `json:"waitingFor"`
		Since      int64  `json:"statusUpdatedAt"`
	}
	if !readJSON(p.statusFile, &session) || session.ID != p.call.SessionID {
		return false
	}
	if session.Status == "waiting" {
		p.sawPrompt = p.sawPrompt || session.WaitingFor == "permission prompt"
		return false
	}
	return p.sawPrompt || session.Since > p.call.started.UnixMilli()
}

// note follows the calls that look like the hook's, since its input has no call id.
func (p *claudePrompt) note(line []byte) {
	var entry struct {
		Time    time.Time `json:"timestamp"`
		Message struct {
			Content []struct {
				ID       string                    `json:"id"`
				Name     string                    `json:"name"`
				Input    map[string]jsontext.Value `json:"input"`
				ResultOf string                    `json:"tool_use_id"`
			} `json:"content"`
		} `json:"message"`
	}
	if !bytes.Contains(line, []byte(`"tool_use`)) || json.Unmarshal(line, &entry, jsontext.AllowInvalidUTF8(true)) != nil {
		return
	}
	for _, block := range entry.Message.Content {
		if block.Name == p.call.ToolName && p.sameInput(block.Input) {
			p.openCalls[block.ID] = true
		}
		if p.openCalls[block.ResultOf] {
			delete(p.openCalls, block.ResultOf)
			p.finished = p.finished || entry.Time.After(p.call.started)
		}
	}
}

// sameInput allows for the defaults that Claude Code adds, and for the spaces that it strips from the ends of lines.
func (p *claudePrompt) sameInput(written map[string]jsontext.Value) bool {
	bare := func(value jsontext.Value) string { return strings.ReplaceAll(gate.Arguments(value), " ", "") }
	for name, value := range written {
		if bare(value) != bare(p.call.fields[name]) {
			return false
		}
	}
	return true
}
