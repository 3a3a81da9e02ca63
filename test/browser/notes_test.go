package browser_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestANoteSaysWhetherItArrivedAndWhoseItIs(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.reviewer("ana", s.pathOf(s.ask(shell("uptime"), func(r *pb.RequestApprovalRequest) { r.IgnoresAllowNote = true })))
	b.click("Add a note")
	b.awaitText("only with a denial")
	b.fill("textarea", "then stop")
	b.click("Allow once")
	b.awaitText("it did not reach the agent")

	withdrawn := s.ask(shell("df"))
	_, err := s.agent.Approvals().CancelApproval(t.Context(), &pb.CancelApprovalRequest{Id: withdrawn.GetId(), Note: "Answered at its own prompt."})
	require.NoError(t, err)
	b.open(s.pathOf(withdrawn)).awaitText("Why it was withdrawn")
}
