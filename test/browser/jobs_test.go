package browser_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestAdminFollowsAJobToItsApproval(t *testing.T) {
	s := newSite(t, siteOptions{})
	s.edge.AddNode(gatewaytest.NewNode("builder"))
	b := s.administrator("/jobs")
	b.awaitText("No jobs")
	s.MustCtl("jobs", "add", "--name", "<u id=injected>backup", "--every", "2h", "--cwd", "/srv/app", "--", "echo", "saved")
	b.awaitText("Next run in 2 h")
	assert.Contains(t, b.text("main"), "Every 2 hours")
	eval[any](b, `document.querySelector("main li a").click()`)

	b.click("Run now")
	b.awaitText("Under way")
	approval := s.AwaitPending(1)[0]
	b.await(`document.querySelector('main a[href$="/approve/` + approval.GetId() + `"]') !== null`)
	s.Resolve(approval, pb.Decision_DECISION_ALLOW_ONCE, "")
	b.awaitText("Succeeded")
	b.reload()
	b.awaitText("Succeeded")
	assert.Equal(t, "echo saved", b.text(".job-output"))
	assert.Zero(t, b.count("#injected"))
	b.inspect("job")

	b.click("Pause")
	b.awaitText("Paused")
	b.click("Remove")
	b.clickIn("dialog", "Remove")
	b.awaitText("No jobs")
}
