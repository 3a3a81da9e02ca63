package browser_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestAdminApprovesANodesSurfaceAndAllowsARunOnIt(t *testing.T) {
	s := newSite(t, siteOptions{})
	b := s.administrator("/devices")
	node := gatewaytest.NewNode("<u id=injected>builder")
	all := node.Commands
	node.Commands = []string{"system.which"}
	s.edge.Connect(node.Options())
	b.awaitText("Waits for approval")
	assert.Equal(t, "1", b.text(`nav [href$="/devices"] .count`))
	b.click("Review")
	b.click("Approve")
	b.awaitText("Offers 1 command")

	node.Commands = all
	s.edge.Connect(node.Options())
	b.click("Reject")
	b.await(`!control("main", "Review")`)
	s.edge.Connect(node.Options())
	b.awaitText("Wants to offer more")
	b.click("Review")
	b.awaitText("system.run New")
	assert.NotContains(t, b.text("dialog"), "system.which New")
	b.click("Approve")

	row := `li[data-node="` + node.ID + `"]`
	b.clickIn(row, "Rename")
	assert.Contains(t, b.text(row), node.Name)
	b.fill(`[name="label"]`, "build-01")
	b.click("Rename")
	b.awaitText("build-01")

	run := s.Ctl("run", "--node", "build-01", "--", "uptime")
	b.open("/").awaitState("pending")
	assert.Contains(t, b.text("article"), "build-01")
	b.click("Allow once")
	require.Zero(t, run.Wait())

	b.open("/devices").clickIn(row, "Remove")
	b.click("Remove")
	b.awaitCount(row, 0)
}
