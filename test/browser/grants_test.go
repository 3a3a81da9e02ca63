package browser_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// confirmGrant waits for the sheet to show approvald's own words for the terms, and confirms.
func (b *tab) confirmGrant(approval *pb.Approval, terms *pb.GrantTerms) {
	b.t.Helper()
	preview, err := b.site.admin.Grants().PreviewGrant(b.t.Context(), &pb.PreviewGrantRequest{ApprovalId: approval.GetId(), Terms: terms})
	require.NoError(b.t, err)
	b.await(`$(".grant-preview").textContent === %s`, preview.GetSummary())
	require.Equal(b.t, pending, b.site.status(approval))
	b.click("Allow always")
	b.awaitState("allowed")
}

func TestAllowAlwaysMakesTheExactGrantUntilItIsRevoked(t *testing.T) {
	s := newSite(t, siteOptions{})
	const compound = "git fetch && git status"
	approval := s.ask(shell(compound))
	b := s.reviewer("ana", s.pathOf(approval))
	b.click("Allow always")
	b.click("Exactly this command")
	assert.NotRegexp(t, "start the same way|[Tt]his session|this tool", b.text("dialog"), "none of these is on offer")
	b.confirmGrant(approval, nil)
	assert.Equal(t, allowed, s.ask(shell(compound)).GetStatus())

	b.open("/grants")
	b.awaitText("Used 1 time")
	assert.Contains(t, b.text(".rows"), compound)
	b.click("Revoke")
	b.click("Revoke")
	b.awaitText("No active grants")
	assert.Equal(t, pending, s.ask(shell(compound)).GetStatus())
	b.click("All")
	b.awaitText("Revoked by ana")
}

func TestGrantByPrefixForATimeAndOneSession(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(shell("python3 tools/report.py --month may"), inSession("s1"))
	b := s.reviewer("ana", s.pathOf(approval))
	b.click("Allow always")
	for _, choice := range []string{"Commands that start the same way", "--month", "1 hour"} {
		b.click(choice)
	}
	// The sheet opens limited to the session, and picking a prefix keeps that.
	b.confirmGrant(approval, &pb.GrantTerms{PrefixLength: 3, Lifetime: durationpb.New(time.Hour), SessionOnly: true})

	assert.Equal(t, allowed, s.ask(shell("python3 tools/report.py --month june"), inSession("s1")).GetStatus())
	assert.Equal(t, pending, s.ask(shell("python3 tools/report.py --month june"), inSession("s2")).GetStatus())
	assert.Equal(t, pending, s.ask(shell("python3 tools/report.py --purge"), inSession("s1")).GetStatus())
	b.open("/grants")
	b.await(`/Ends in (1 hr|[56]\d min)/.test($(".rows").innerText)`)
}

func TestGrantForAWholeTool(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(sdk.ToolCall("read_file", "Read a file", []byte(`{"path":"a.txt"}`)))
	b := s.reviewer("ana", s.pathOf(approval))
	b.click("Allow always")
	b.click("Every call of this tool")
	b.confirmGrant(approval, &pb.GrantTerms{WholeTool: true})
	assert.Equal(t, allowed, s.ask(sdk.ToolCall("read_file", "Read a file", []byte(`{"path":"b.txt"}`))).GetStatus())
}
