package jobs

import (
	"fmt"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure also reports CPU time, which other work on the machine disturbs less.
func measure(b *testing.B, step func()) {
	before := cpuTime(b)
	for b.Loop() {
		step()
	}
	b.ReportMetric(float64((cpuTime(b)-before).Microseconds())/float64(b.N), "cpu-µs/op")
}

// BenchmarkJobs has one job fall due in each second, so that a step of the clock by a second fires exactly one.
func BenchmarkJobs(b *testing.B) {
	for _, count := range []int{maxJobs / 10, maxJobs} {
		w := newWorld(b, "2027-01-06T12:00:00Z")
		w.inOneChange(count, func(tx *ledger.Tx, i int) error {
			d := reminder(every(time.Duration(count) * time.Second))
			d.AgentId, d.Schedule.GetEvery().AnchorTime = fmt.Sprint("agent-", i%100), tx.Now.Add(time.Duration(i+1)*time.Second).Proto()
			_, err := w.add(tx, d)
			return err
		})
		if count == maxJobs {
			_, err := w.Create(b.Context(), admin, &pb.CreateJobRequest{Definition: reminder(every(time.Hour))})
			require.Equal(b, fault.LimitReached, fault.ReasonOf(err))
		}
		list := func(req *pb.ListJobsRequest) {
			page, err := w.List(admin, req)
			require.NoError(b, err)
			require.Len(b, page.Jobs, maxPageSize)
		}
		middle := &pb.ListJobsRequest{PageSize: maxPageSize, Offset: int32(count / 2), Enabled: new(true)}
		b.Run(fmt.Sprint("list/", count), func(b *testing.B) { measure(b, func() { list(middle) }) })
		b.Run(fmt.Sprint("fire/", count), func(b *testing.B) {
			measure(b, func() { w.step(time.Second) })
			runs, err := w.ListRuns(b.Context(), &pb.ListJobRunsRequest{Statuses: []pb.JobRunStatus{statusOK}})
			require.NoError(b, err)
			require.EqualValues(b, b.N, runs.Total)
		})
		b.Run(fmt.Sprint("fire-and-list/", count), func(b *testing.B) {
			measure(b, func() {
				w.step(time.Second)
				list(middle)
			})
		})
		for name, req := range map[string]*pb.ListJobsRequest{
			"first-list/":          {Enabled: new(true)},
			"first-list-by-name/":  {Order: pb.JobOrder_JOB_ORDER_NAME, Descending: true},
			"first-list-filtered/": {Query: "plants", Order: pb.JobOrder_JOB_ORDER_UPDATE_TIME},
		} {
			req.PageSize = maxPageSize
			b.Run(fmt.Sprint(name, count), func(b *testing.B) {
				measure(b, func() {
					w.index.listings = w.index.listings[:len(standingFilters)]
					list(req)
				})
			})
		}
		b.Run(fmt.Sprint("idle-second/", count), func(b *testing.B) {
			w.Start()
			debug.FreeOSMemory()
			measure(b, func() { time.Sleep(time.Second) })
			require.NoError(b, w.Stop())
		})
	}
}
