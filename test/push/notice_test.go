package push_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestANoticeIsPushedOnlyToItsRoute(t *testing.T) {
	w := newWorld(t, "{match: {agents: [billing]}, reviewers: [ana]}, {reviewers: [ben]}")
	ana, ben := w.browser("ana"), w.browser("ben")
	sent, err := w.Dial(w.NewAgentToken("billing")).Notify(t.Context(), &pb.NotifyRequest{Text: "The invoices are out."})
	require.NoError(t, err)
	assert.Equal(t, pb.DeliveryRoute_DELIVERY_ROUTE_FORWARDER, sent.GetRoute())
	assert.Equal(t, []message{{Title: "Notice from billing", Body: "The invoices are out."}}, ana.await(1))
	w.ask(w.Token("agent"), "later")
	assert.Equal(t, []string{"later"}, ben.awaitIDs(1))
}
