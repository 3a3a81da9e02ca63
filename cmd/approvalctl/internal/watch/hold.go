package watch

import (
	"time"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// heldAnswer waits out settleTime before it is sent, since its key may be the first letter of "apt" or "docker".
type heldAnswer struct {
	request *approvaldv1.ResolveApprovalRequest
	id      string
	due     time.Time
}

func (m *model) hold(k key, request *approvaldv1.ResolveApprovalRequest) {
	m.held = &heldAnswer{request: request, id: m.current.GetId(), due: k.at.Add(settleTime)}
	m.message = cli.Line{cli.Dim("Sending… Any key takes it back.")}
}

func (m *model) takeBack(k key) {
	m.held, m.message = nil, cli.Line{cli.Yellow("Another key followed, so nothing was sent.")}
	m.unsettle(k)
}

// sendHeld sends the held answer once it is due, if its request is still the one on show.
func (m *model) sendHeld(now time.Time) {
	held := m.held
	if held == nil || now.Before(held.due) {
		return
	}
	m.refresh()
	m.held = nil
	switch {
	case held.id != m.current.GetId():
		m.message = cli.Line{cli.Yellow(held.id + " was settled meanwhile, so nothing was sent.")}
	case !m.live:
		m.message = cli.Line{cli.Yellow("Not connected, so nothing was sent.")}
	default:
		m.send(held.request)
	}
}
