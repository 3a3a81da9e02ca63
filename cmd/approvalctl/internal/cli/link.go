package cli

import (
	"os"
	"strings"

	"github.com/approvald/approvald/internal/settings"
)

// EdgeOriginFile returns the file in which `up` keeps the origin of its edge while it runs.
func EdgeOriginFile(state settings.State) string { return state.Path("edge.url") }

// Linked is an approval, or a link to one.
type Linked interface {
	GetUrl() string
	GetUrlPath() string
}

// Link returns the address of an approval's page: the public one, or else that of the edge
// that `up` runs on this machine. It is empty if there is neither.
func Link(approval Linked) string {
	state, err := Settings().StateDir()
	if addr := Settings().Addr; approval.GetUrl() != "" || err != nil || addr != "" && addr != "unix:"+Settings().Socket(state) {
		return approval.GetUrl()
	}
	origin, err := os.ReadFile(EdgeOriginFile(state))
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(origin)) + approval.GetUrlPath()
}
