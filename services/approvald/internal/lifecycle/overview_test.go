package lifecycle

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/rules"
)

func (f *fixture) overview(req *pb.GetOverviewRequest) (*pb.GetOverviewResponse, error) {
	return rules.Service{Ledger: f.Ledger, Config: f.config.Load}.Overview(f.t.Context(), req)
}

func TestTheOverviewCountsByLocalDayAndSuggestsOnlyWhatNobodyDenied(t *testing.T) {
	f := newFixture(t)
	f.configure("rules: [{name: no-clean, match: {commands: make clean}, decision: deny}]")
	answer := func(text string, after time.Duration, decision pb.Decision) {
		asked := f.ask(f.agent, inShop(text), usingGrants)
		f.advance(after)
		f.decide(asked, decision)
	}
	// 21:00 on 1 March in Tokyo, and then 01:00 on the next day.
	f.grant(inShop("make dist"), nil)
	f.advance(4 * time.Hour)
	require.True(t, f.covered(inShop("make dist")))
	f.ask(f.agent, inShop("make clean"))
	for i := range 3 {
		answer(fmt.Sprint("go test ./part", i), 10*time.Second, allowOnce)
		answer(fmt.Sprint("go vet ./part", i), 40*time.Second, allowOnce)
		answer("rm -rf /srv", 11*time.Second, allowOnce)
	}
	answer("go vet ./...", 0, deny)
	f.ask(f.agent, inShop("make pending"))

	summary := func(req *pb.GetOverviewRequest) (lines []string) {
		overview, err := f.overview(req)
		require.NoError(t, err)
		for _, day := range overview.Days {
			lines = append(lines, fmt.Sprint(day.Date, " ", day.Asked, day.ByGrant, day.ByRule))
		}
		for _, times := range overview.AnswerTimes[:3] {
			lines = append(lines, fmt.Sprint(times.Within.AsDuration(), times.Count))
		}
		lines = append(lines, fmt.Sprint("median ", overview.MedianAnswerTime.AsDuration()))
		for _, asked := range overview.MostAsked {
			lines = append(lines, fmt.Sprint(asked.Subject, " ", asked.Asked, asked.Denied, asked.Rule.GetCommands()))
		}
		return lines
	}
	assert.Equal(t, []string{
		"2026-03-02 10 1 1", "10s 4", "30s 3", "1m0s 3", "median 11s", "go vet 4 1 []", "go test 3 0 [go test]", "rm -rf /srv 3 0 []",
	}, summary(&pb.GetOverviewRequest{Days: 1, TimeZone: "Asia/Tokyo"}))
	assert.Equal(t, []string{"2026-03-01 1 0 0", "2026-03-02 10 1 1"}, summary(&pb.GetOverviewRequest{Days: 2, TimeZone: "Asia/Tokyo"})[:2])
	assert.Equal(t, []string{"2026-02-28 0 0 0", "2026-03-01 11 1 1"}, summary(&pb.GetOverviewRequest{Days: 2, TimeZone: "UTC"})[:2])

	for _, bad := range []*pb.GetOverviewRequest{{Days: 31}, {TimeZone: "Mars/Olympus"}} {
		_, err := f.overview(bad)
		requireFault(t, fault.InvalidRequest, err)
	}
}

func TestTheOverviewReadsFewWholeRecordsAndCountsTheRest(t *testing.T) {
	f := newFixture(t)
	f.askMany(2001, command("true"))
	f.restart()
	overview, err := f.overview(&pb.GetOverviewRequest{Days: 1, TimeZone: "UTC"})
	require.NoError(t, err)
	assert.Equal(t, []int32{2001, 2000, 2000}, []int32{overview.Days[0].Asked, overview.Sampled, overview.MostAsked[0].Asked})
}
