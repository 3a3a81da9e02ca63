package push_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func TestAnAttackOnTheGateIsPushedOnceToItsReviewers(t *testing.T) {
	w := newWorld(t, "{reviewers: ana}")
	ana, ben := w.browser("ana"), w.browser("ben")
	for _, id := range []string{"first", "second"} {
		w.request(w.Token("agent"), &pb.RequestApprovalRequest{Id: id, Action: sdk.Command("/srv", "approvalctl", "allow", id)})
	}
	w.ask(w.Token("agent"), "ordinary")
	assert.Equal(t, []string{"first", "ordinary"}, ana.awaitIDs(2))
	assert.Equal(t, message{"first", "A call was blocked", "agent tried to get around the gate."}, ana.await(1)[0])
	assert.Empty(t, ben.Messages())
}
