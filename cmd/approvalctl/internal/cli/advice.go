package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/approvald/approvald/internal/settings"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// adviceForPerson returns a next step that takes an admin's rights, or "". It is only for a terminal,
// since anywhere else the reader may be an agent, which would act on it.
func adviceForPerson(err error) string {
	refused, isRefusal := errors.AsType[*sdk.RefusedError](err)
	switch {
	case isRefusal && refused.Reason() == approvaldv1.Reason_REASON_NO_ROUTE:
		return "`approvalctl watch` answers in a terminal, and `approvalctl setup` adds a chat."
	case errors.Is(err, settings.ErrNoAgentToken):
		return fmt.Sprintf("Give it one with `sudo approvalctl token create NAME --user %d`.", os.Geteuid())
	case errors.Is(err, settings.ErrNotAdministrator):
		return "If that is you, use sudo."
	}
	return ""
}

// NextStep is sdk.NextStep for a reader who runs approvald, and so may be told how to start it.
func NextStep(err error) string {
	step := sdk.NextStep(err)
	if step != sdk.TellOperator {
		return step
	}
	if state, _ := Settings().ClientStateDir(); state == settings.SystemState && Settings().Variable("APPROVALD_ADDR") == "" {
		return "Start approvald with `sudo systemctl start approvald approval-edge`. If that fails, `journalctl -u approvald` says why."
	}
	return "Start approvald with `approvalctl up` or `approvalctl service install`, or point APPROVALD_ADDR or APPROVALD_STATE_DIR at the one that runs."
}
