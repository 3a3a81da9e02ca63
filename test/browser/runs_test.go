package browser_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func onBranch(branch string) requestOption {
	return func(r *pb.RequestApprovalRequest) {
		r.Action.Context = &pb.RequesterContext{Program: "Claude Code", Project: "shop", Branch: branch}
	}
}

func TestABusyInboxIsGroupedAndEndsOnlyWhatItNamed(t *testing.T) {
	s := newSite(t, siteOptions{})
	ask := func(session string, n int) *pb.Approval {
		return s.ask(shell(fmt.Sprint("rm ", session, n)), inSession(session), onBranch("fix-"+session))
	}
	a1, b1, a2, b2 := ask("a", 1), ask("b", 1), ask("a", 2), ask("b", 2)
	b := s.administrator("/")
	b.theme("light")
	shows := func(layout string) {
		t.Helper()
		b.await(`$$(".run").map((run) => [...run.querySelectorAll("pre")].map((e) => e.innerText.trim().slice(3)).join(" ")).join("|") === %s`, layout)
	}
	shows("a1 a2|b1 b2")
	assert.Contains(t, b.text(".run-header"), "Claude Code · shop (fix-a)")
	a3 := ask("a", 3)
	shows("a1 a2 a3|b1 b2")

	x, y := b.locate(cardOf(b1), "Allow once")
	a4 := ask("a", 4)
	shows("a1 a2 a3|b1 b2|a4")
	assert.Equal(t, [2]float64{x, y}, eval[[2]float64](b, `centre($(%s))`, cardOf(b1)+" .allow"))
	b.click("Group by session again")
	shows("a1 a2 a3 a4|b1 b2")

	b.click("End all 4")
	b.awaitCount("dialog li", 4)
	assert.Equal(t, "rm a1 rm a2 rm a3 rm a4", strings.Join(strings.Fields(b.text("dialog ol")), " "))
	unseen := ask("a", 5)
	s.Resolve(a2, allowOnce, "")
	b.awaitText("1 more has arrived since")
	b.fill("dialog textarea", "Wrong directory.")
	b.locate("body", "Deny 3 requests")
	b.checkAccessible("end-run")
	b.click("Deny 3 requests")
	for _, named := range []*pb.Approval{a1, a3, a4} {
		assert.Equal(t, "Wrong directory.", s.awaitStatus(named, denied).GetNote())
	}
	b.await(`!$("dialog")`)
	assert.Equal(t, []pb.Status{allowed, pending, pending}, []pb.Status{s.status(a2), s.status(unseen), s.status(b1)})

	b.click("End all 2")
	b.click("As cancelled")
	b.click("Withdraw 2 requests")
	s.awaitStatus(b1, pb.Status_STATUS_CANCELLED)
	s.awaitStatus(b2, pb.Status_STATUS_CANCELLED)
	shows("a5")

	for n := range 6 {
		ask("c", n)
	}
	ask("d", 0)
	shows("a5|c0 c1 c2 c3 c4|d0")
	eval[any](b, `$$("article").at(-2).focus()`)
	b.press("j")
	b.await(`document.activeElement.querySelector("pre")?.innerText.trim() === "rm c5"`)
}
