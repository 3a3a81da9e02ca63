package cli

import (
	"os"
	"strings"

	"github.com/approvald/approvald/internal/settings"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// EdgeOriginFile returns the file in which `up` keeps the origin of its edge while it runs.
func EdgeOriginFile(state settings.State) string { return state.Path("edge.url") }

// Link returns the address of an approval's page: the public one, or else that of the edge
// that `up` runs on this machine. It is empty if there is neither.
func Link(approval *approvaldv1.Approval) string {
	state, err := settings.StateDir()
	if addr := os.Getenv("APPROVALD_ADDR"); approval.GetUrl() != "" || err != nil || addr != "" && addr != "unix:"+state.Socket() {
		return approval.GetUrl()
	}
	origin, err := os.ReadFile(EdgeOriginFile(state))
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(origin)) + approval.GetUrlPath()
}
