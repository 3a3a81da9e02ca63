package browser_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestADurableRequestIsMarkedAndAnsweredAtTheSameLinkAfterARestart(t *testing.T) {
	s := newSite(t, siteOptions{})
	resp, err := s.Client("agent").Approvals().RequestApproval(t.Context(), &pb.RequestApprovalRequest{
		Durable: true, Action: shell("make deploy"), Delivery: &pb.DeliveryOptions{RequesterShowsLink: true},
	})
	require.NoError(t, err)
	open := s.reviewer("ana", s.pathOf(resp.GetApproval()))
	open.awaitText("Kept when approvald restarts")
	s.Restart()
	open.reload()
	open.awaitState("pending")
	open.click("Allow once")
	s.awaitStatus(resp.GetApproval(), allowed)
}
