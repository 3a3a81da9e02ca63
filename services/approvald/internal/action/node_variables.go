package action

import (
	"path"

	"github.com/approvald/approvald/internal/shell"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// CheckNodeVariables refuses variables for a shell on a node. OpenClaw's node host would drop them without a word,
// and `rm -r $DIR/` would run with an empty DIR.
func CheckNodeVariables(argv []string, env map[string]string) error {
	if len(env) == 0 || len(argv) == 0 || !shell.IsShell(path.Base(argv[0])) {
		return nil
	}
	return fault.New(fault.InvalidRequest, "a node does not pass variables to a shell; the command must be a program, or a script on the node",
		"Make that script executable, and give its path as the command.")
}
