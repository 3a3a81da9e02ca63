package browser_test

import (
	"testing"

	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func TestRecordsGrantsRulesJobsAndPeopleLeadToEachOther(t *testing.T) {
	s := newSite(t, siteOptions{config: "rules: [{name: no-clean, match: {commands: make clean}, decision: deny}]"})
	s.edge.AddNode(gatewaytest.NewNode("builder"))
	s.ask(shell("make clean"))
	s.MustCtl("jobs", "add", "--name", "backup", "--every", "2h", "--cwd", "/srv/app", "--", "echo", "saved")
	b := s.administrator("/jobs")
	b.clickIn("main", "backup")
	b.click("Run now")
	record := s.pathOf(s.AwaitPending(1)[0])
	b.goTo(record).click("Allow always")
	b.clickIn("dialog", "Allow always")
	b.awaitState("allowed")

	const theJob, theGrant, thePerson, theRecord = "Run now", "Its request", "Their answers", "The job that asked"
	for _, link := range []struct{ from, name, shows string }{
		{record, "The job that asked", theJob},
		{record, "The grant", theGrant},
		{record, "About ana", thePerson},
		{"/grants", "Its request", theRecord},
		{"/grants", "Its job", theJob},
		{"/grants", "ana", thePerson},
		{"/rules?name=no-clean", "What it decided", "Denied by rule no-clean"},
		{"/people?name=ana", "Their answers", "echo saved"},
		{"/journal?type=grant", "The grant", theGrant},
		{"/journal?type=grant", "About ana", thePerson},
		{"/journal?type=job", "The job", theJob},
		{"/journal?type=approval.denied", "The rule no-clean", "What it decided"},
	} {
		b.goTo(link.from).clickIn("main", link.name)
		b.awaitText(link.shows)
	}
}
