package browser_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestTheLinkOfAReplacedRequestLeadsToItsSuccessor(t *testing.T) {
	s := newSite(t, siteOptions{})
	ask := func() *pb.Approval {
		resp, err := s.Client("agent").Approvals().RequestApproval(t.Context(), &pb.RequestApprovalRequest{
			Id: "r7", AskAgain: true, Action: shell("make deploy"), Delivery: &pb.DeliveryOptions{RequesterShowsLink: true},
		})
		require.NoError(t, err)
		return resp.GetApproval()
	}
	first := ask()
	open := s.reviewer("ana", s.pathOf(first))
	open.awaitState("pending")
	s.Restart()
	open.awaitState("cancelled")

	successor := ask()
	open.click("Open the request that replaced it")
	open.click("Allow once")
	s.awaitStatus(successor, allowed)

	later := s.reviewer("ben", s.pathOf(first))
	later.click("Open the request that replaced it")
	later.awaitState("allowed")
}
