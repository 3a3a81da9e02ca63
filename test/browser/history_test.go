package browser_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

var records = flag.Int("records", 60, "how many records the history is searched among")

const rows = ".rows li"

func (b *tab) back() { eval[any](b, `history.back()`) }

func (s *site) auditor(path string) *tab {
	s.t.Helper()
	response, err := s.admin.Admin().CreateInvite(s.t.Context(), &pb.CreateInviteRequest{Reviewer: "cy", Auditor: true})
	require.NoError(s.t, err)
	return s.visit(path).signIn(response.GetCode())
}

func (s *site) allowAlways(action *pb.Action, terms *pb.GrantTerms) *pb.Approval {
	s.t.Helper()
	asked := s.ask(action)
	response, err := s.admin.Resolve(s.t.Context(), &pb.ResolveApprovalRequest{
		Id: asked.GetId(), Kind: asked.GetKind(), Decision: pb.Decision_DECISION_ALLOW_ALWAYS, Grant: terms,
	})
	require.NoError(s.t, err)
	return response.GetApproval()
}

func TestAnAuditorFindsWhoAllowedACommandAndKeepsTheirPlace(t *testing.T) {
	s := newSite(t, siteOptions{})
	ben := s.reviewer("ben", s.pathOf(s.ask(shell("cargo build --bin a"))))
	ben.click("Allow always")
	ben.click("Commands that start the same way")
	ben.click("Allow always")
	ben.awaitState("allowed")
	wanted := s.ask(shell("cargo build --bin payments"))
	s.Resolve(s.Open(plugin(&pb.PluginAction{Title: "Send the invoice", Description: "To one customer"})), deny, "wrong amount")
	s.allowAlways(shell("go vet"), &pb.GrantTerms{PrefixLength: 2})
	for i := range *records {
		require.Equal(t, allowed, s.ask(shell(fmt.Sprint("go vet part", i))).GetStatus())
	}

	b := s.auditor("/")
	b.awaitCount(rows, 50)
	assert.NotContains(t, b.text("nav"), "Inbox")
	started := time.Now()
	b.fill(`[name="q"]`, "BUILD --bin pay")
	b.awaitCount(rows, 1)
	t.Logf("found among %d records %v after typing", *records, time.Since(started))
	assert.Contains(t, b.text(rows), "Allowed by a grant given by ben")
	assert.Regexp(t, `\d{4}, \d+:\d\d:\d\d.[AP]M \S+`, b.text(rows+" time"), "the date and the zone")
	b.clickIn(rows, "cargo")
	b.awaitText("ben gave the grant on")
	assert.Equal(t, wanted.GetUrlPath(), eval[string](b, `location.pathname`))

	b.click("The grant")
	b.awaitText("Used 1 time")
	assert.NotContains(t, b.text("main"), "Revoke")
	b.click("Its uses")
	b.awaitCount(rows, 2)
	eval[any](b, `history.go(-3)`)
	b.await(`$("[name=q]")?.value === "BUILD --bin pay" && $$(%s).length === 1`, rows)
	b.back()
	b.awaitCount(rows, 50)

	b.click("Show older")
	b.await(`$$(%s).length > 50`, rows)
	const row = rows + ":nth-child(55)"
	b.locate(row, "go vet")
	place := eval[string](b, `$(%s).dataset.id`, row)
	stays := func() { b.await(`onTop($(%s))`, fmt.Sprintf("li[data-id=%q]", place)) }
	b.clickIn(row, "go vet")
	b.awaitState("allowed")
	b.click("History")
	stays()
	b.reload()
	stays()
	s.network.set(down)
	b.awaitState("connection-error")
	s.ask(shell("go vet meanwhile"))
	s.network.set(working)
	b.await(`$(%s).innerText.includes("meanwhile")`, rows)
	stays()
	s.ask(shell("go vet live"))
	b.await(`$(%s).innerText.includes("go vet live")`, rows)

	b.click("Filters")
	b.await(`["ben", "claude-code"].every((name) => $$("option").some((option) => option.value === name))`)
	b.choose(`[name="reviewer"]`, "ben")
	b.choose(`[name="agent"]`, "claude-code")
	b.choose(`[name="from"]`, time.Now().AddDate(0, 0, -7).Format(time.DateOnly))
	b.choose(`[name="to"]`, time.Now().Format(time.DateOnly))
	b.awaitCount(rows, 2)
	b.reload()
	b.awaitCount(rows, 2)
	b.choose(`[name="to"]`, time.Now().AddDate(0, 0, -2).Format(time.DateOnly))
	b.click("Clear the filters")
	b.choose(`[name="status"]`, "denied")
	b.awaitCount(rows, 1)
	assert.Contains(t, b.text(rows), "wrong amount")
	b.choose(`[name="agent"]`, strings.TrimSpace(b.text(rows+" bdi")))
	b.choose(`[name="kind"]`, "exec")
	b.awaitText("Nothing matches")
	b.choose(`[name="kind"]`, "plugin")
	b.awaitCount(rows, 1)
}
