package rules

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/schedule"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	defaultDays, maxDays = 7, 30
	// maxCounted bounds the work of one overview, however long the history is.
	maxCounted     = 100_000
	countedPerRead = 1000
)

var answerLimits = []time.Duration{10 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute}

// Overview sums up everybody's requests of the last days, so it is only for callers who may see them all.
func (s Service) Overview(ctx context.Context, req *pb.GetOverviewRequest) (*pb.GetOverviewResponse, error) {
	if req.Days > maxDays {
		return nil, fault.Invalid("days is at most %d, which is as long as history is kept", maxDays)
	}
	zone, err := schedule.Zone(req.TimeZone)
	if err != nil {
		return nil, err
	}
	reader, sum := s.Ledger.Reader(ctx), newTally(s.Ledger.Now().Time().In(zone), int(cmp.Or(req.Days, defaultDays)))
	if err := sum.read(reader, maxCounted); err != nil {
		return nil, err
	}
	response := sum.finish()
	response.MostAsked, response.Sampled, err = mostAsked(reader, s.Config(), sum.askedIDs)
	return response, err
}

// tally gathers an overview from settlements, the latest first.
type tally struct {
	response *pb.GetOverviewResponse
	zone     *time.Location
	days     map[string]*pb.DayCounts
	since    timestamp.Millis
	waits    []time.Duration
	askedIDs []string
}

func newTally(now time.Time, days int) *tally {
	t := &tally{response: &pb.GetOverviewResponse{}, zone: now.Location(), days: map[string]*pb.DayCounts{}}
	year, month, today := now.Date()
	first := today - days + 1
	t.since = timestamp.At(time.Date(year, month, first, 0, 0, 0, 0, t.zone))
	for i := range days {
		day := &pb.DayCounts{Date: time.Date(year, month, first+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)}
		t.days[day.Date], t.response.Days = day, append(t.response.Days, day)
	}
	return t
}

func (t *tally) read(q ledger.Querier, limit int) error {
	before := store.Position{Resolved: math.MaxInt64}
	for {
		rows, err := store.Settlements(q, t.since, before, countedPerRead)
		if len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			if limit == 0 {
				t.response.CountedSince = before.Resolved.Proto()
				return nil
			}
			t.add(row)
			before, limit = row.Position, limit-1
		}
	}
}

func (t *tally) add(row *store.Settlement) {
	day := t.days[row.Resolved.Time().In(t.zone).Format(time.DateOnly)]
	if day == nil { // It was settled after today, by a clock that has been set back since.
		return
	}
	switch row.Reason {
	case pb.Reason_REASON_RULE:
		day.ByRule++
		return
	case pb.Reason_REASON_GRANT:
		day.ByGrant++
		return
	case pb.Reason_REASON_USER:
		t.waits = append(t.waits, max(0, row.Resolved.Sub(row.Created)))
	case pb.Reason_REASON_TIMEOUT, pb.Reason_REASON_NO_ROUTE:
		t.response.Unanswered++
	default:
	}
	day.Asked++
	if len(t.askedIDs) < maxSampled {
		t.askedIDs = append(t.askedIDs, row.ID)
	}
}

func (t *tally) finish() *pb.GetOverviewResponse {
	slices.Sort(t.waits)
	if len(t.waits) > 0 {
		t.response.MedianAnswerTime = durationpb.New(t.waits[len(t.waits)/2])
	}
	rest := t.waits
	for _, limit := range answerLimits {
		count, _ := slices.BinarySearch(rest, limit+1)
		t.response.AnswerTimes = append(t.response.AnswerTimes, &pb.AnswerTimes{Within: durationpb.New(limit), Count: int32(count)})
		rest = rest[count:]
	}
	t.response.AnswerTimes = append(t.response.AnswerTimes, &pb.AnswerTimes{Count: int32(len(rest))})
	return t.response
}
