package browser_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestThePageShowsEachVoteAndCallsNoneAnAllow(t *testing.T) {
	s := newSite(t, siteOptions{config: "groups: {sre: [ana, ben], security: [cy]}\nroutes: [{approvals: {sre: 1, security: 1}}]"})
	asked := s.ask(shell("make deploy"), func(r *pb.RequestApprovalRequest) { r.Initiator = "ana" })
	ana, ben, cy := s.reviewer("ana", s.pathOf(asked)), s.reviewer("ben", s.pathOf(asked)), s.reviewer("cy", s.pathOf(asked))
	ana.awaitText("This request is your own")
	assert.Equal(t, 1, ana.count(`.allow[aria-disabled="true"]`))

	ben.click("Vote to allow")
	ben.awaitText("You have voted")
	assert.NotContains(t, ben.text("main"), "Allowed")
	cy.awaitText("1 of 2 votes")
	assert.Equal(t, "ben", cy.text(".votes .voter"))
	assert.Equal(t, pending, s.status(asked))

	cy.click("Vote to allow")
	ana.awaitText("by ben and cy")
	assert.Equal(t, allowed, s.status(asked))
}
