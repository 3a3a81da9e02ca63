package sdk

import (
	"crypto/rand"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Command describes running argv in the directory cwd.
func Command(cwd string, argv ...string) *approvaldv1.Action {
	return &approvaldv1.Action{Kind: &approvaldv1.Action_Exec{Exec: &approvaldv1.ExecAction{Argv: argv, Cwd: cwd}}}
}

// ToolCall describes calling a tool with these arguments, which are one JSON value. The description may be empty.
func ToolCall(tool, description string, arguments []byte) *approvaldv1.Action {
	return &approvaldv1.Action{Kind: &approvaldv1.Action_Plugin{Plugin: &approvaldv1.PluginAction{
		Title: tool, ToolName: tool, Description: description, ArgumentsJson: string(arguments),
	}}}
}

// NewID returns a random approval id that is easy to type: 12 characters of lower-case Crockford base32.
func NewID() string {
	const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	id := make([]byte, 12)
	rand.Read(id)
	for i, b := range id {
		id[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(id)
}
