package hook

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
)

const outsideSandbox = "outside the sandbox"

// extraRights names what a command asks for beyond the agent's sandbox. As the request's host that is shown and
// bound, so a grant for one right does not give another.
func (c *call) extraRights() string {
	var rights []string
	if c.fields["dangerouslyDisableSandbox"].Kind() == 't' {
		rights = append(rights, outsideSandbox)
	}
	if c.dialect.promptRight != nil && c.Event == permissionRequestEvent {
		rights = append(rights, c.dialect.promptRight(c))
	}
	for _, name := range []string{"sandbox_permissions", "additional_permissions"} {
		if value := c.fields[name]; value != nil && value.Kind() != 'n' {
			rights = append(rights, "with the permissions "+gate.Arguments(value))
		}
	}
	return strings.Join(rights, ", ")
}

// codexRight reads the description, where Codex names a host that the command tries to reach. Any other
// prompt may be for leaving the sandbox, and then the description is the model's, which can imitate Codex's.
func codexRight(c *call) string {
	description := c.text("description")
	target, network := strings.CutPrefix(description, "network-access ")
	if !network || modelMayHaveWritten(c.Transcript, description) {
		return outsideSandbox
	}
	return "with network access to " + target
}

// modelMayHaveWritten reports whether a recent tool call in Codex's transcript holds this text, or the transcript cannot be read.
func modelMayHaveWritten(path, text string) (wrote bool) {
	readable := (&transcript{path: path}).readNew(func(line []byte) {
		var entry struct {
			Payload struct {
				Arguments string `json:"arguments"`
				Script    string `json:"input"`
			} `json:"payload"`
		}
		if !bytes.Contains(line, []byte(`_call"`)) || json.Unmarshal(line, &entry) != nil {
			return
		}
		var arguments struct {
			Justification string `json:"justification"`
		}
		_ = json.Unmarshal([]byte(entry.Payload.Arguments), &arguments) // Not every call has arguments.
		wrote = wrote || strings.Contains(arguments.Justification, text) || strings.Contains(entry.Payload.Script, text)
	})
	return wrote || !readable
}
