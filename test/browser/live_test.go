package browser_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestListsFollowTheLedgerOrSayThatTheyDoNot(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.administrator("/grants")
	b.awaitText("No active grants")
	second := b.sibling("/history")
	second.awaitText("No history yet")

	exact := s.allowAlways(shell("go test"), nil).GetOutcome().GetGrantId()
	s.allowAlways(shell("go test ./unit"), &pb.GrantTerms{PrefixLength: 2})
	for _, to := range []string{"ana@example.com", "ben@example.com"} {
		s.allowAlways(sdk.ToolCall("send_mail", "Send a mail", []byte(`{"to":"`+to+`"}`)), nil)
	}
	second.awaitCount(rows, 4)
	b.awaitCount(rows, 4)
	assert.Contains(t, b.text(rows), "ben@example.com")

	b.clickIn(`li[data-id="`+exact+`"]`, "Revoke")
	b.awaitState("overlap")
	assert.Contains(t, b.text(`[data-state="overlap"]`), "“go test” with any further arguments")
	b.click("Revoke")
	b.awaitText("Active grants that may cover some of the same")
	b.back()
	b.awaitCount(rows, 3)
	b.click("All")
	b.reload()
	b.awaitCount(rows, 4)

	b.open("/devices").awaitText("This device")
	_, err := s.admin.Admin().CreateInvite(t.Context(), &pb.CreateInviteRequest{Reviewer: "cy", Lifetime: durationpb.New(time.Hour)})
	require.NoError(t, err)
	b.awaitText("Open invitations")
	options := gatewaytest.Options{Device: gatewaytest.NewDevice(), Scopes: gatewaytest.Scopes("read"), Auth: map[string]string{"token": s.Token("gateway")}}
	s.edge.Connect(options).Close()
	b.awaitText("Seen just now")
	s.edge.Connect(options)
	b.await(`!document.body.innerText.includes("Seen just now")`)
	s.visit("/").click("No code?")
	b.awaitText("Asking to join")
	eval[any](b, `((trueNow) => (performance.now = () => trueNow() + 2 * 3600e3, Date.now = ((now) => () => now() + 2 * 3600e3)(Date.now)))(performance.now.bind(performance))`)
	b.await(`!/Asking to join|Open invitations/.test(document.body.innerText)`)

	b.click("Invite someone")
	b.fill(`[name="reviewer"]`, "dee")
	s.network.set(down)
	b.click("Create code")
	b.awaitText("connection to approvald was lost")
	s.network.set(working)
	b.awaitCount(`dialog [role="alert"]`, 0)

	second.awaitCount(`[data-state="connection-error"]`, 0)
	s.network.set(holdingReplies)
	second.awaitText("What you see may be out of date")
	s.network.set(working)
	second.awaitCount(`[data-state="connection-error"], [role="alert"]`, 0)
}
