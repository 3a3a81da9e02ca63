package jobs

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// maxRecent is how many further listings are kept. Another takes the place of the one longest unused.
const maxRecent = 8

// standingFilters are the listings that are always kept: all jobs in each order, and the gateway's default.
var standingFilters = []filter{
	{}, {descending: true},
	{order: pb.JobOrder_JOB_ORDER_UPDATE_TIME}, {order: pb.JobOrder_JOB_ORDER_UPDATE_TIME, descending: true},
	{order: pb.JobOrder_JOB_ORDER_NAME}, {order: pb.JobOrder_JOB_ORDER_NAME, descending: true},
	{byEnabled: true, enabled: true},
}

// index holds the committed jobs. It keeps listings up to date, so that a page costs the same however many jobs there are.
type index struct {
	mu   sync.Mutex
	byID map[string]*entry
	// listings has the standing ones, and then the recent ones with the most recently used last.
	listings []*listing
}

// entry is a job that no longer changes, with what is needed to sort and find it.
type entry struct {
	*job
	nextOrNever timestamp.Millis
	// name and words are in lower case.
	name, words string
	digest      [16]byte
}

// filter says which jobs a listing has, and in what order. The order must be a known one.
type filter struct {
	byEnabled, enabled bool
	byStatus           bool
	status             pb.JobRunStatus
	query, agent       string
	kind               pb.ScheduleKind
	order              pb.JobOrder
	descending         bool
}

type listing struct {
	filter
	entries []*entry
	// digest is the exclusive or of the entries' digests, so that one can be put in or taken out.
	digest [16]byte
}

func newIndex() *index {
	x := &index{byID: map[string]*entry{}}
	for _, f := range standingFilters {
		x.listings = append(x.listings, &listing{filter: f})
	}
	return x
}

func newEntry(j *job) *entry {
	e := &entry{job: j, nextOrNever: cmp.Or(j.next(), math.MaxInt64), name: strings.ToLower(j.definition.Name)}
	e.words = j.ID + "\n" + e.name + "\n" + strings.ToLower(j.definition.Description)
	digest := sha256.Sum256(fmt.Append(nil, j.ID, " ", j.Revision, " ", j.next(), " ", j.RunCount, " ", j.State.ActiveRun.GetId()))
	copy(e.digest[:], digest[:])
	return e
}

func kindOf(s *pb.Schedule) pb.ScheduleKind {
	switch {
	case s.GetAt() != nil:
		return pb.ScheduleKind_SCHEDULE_KIND_AT
	case s.GetEvery() != nil:
		return pb.ScheduleKind_SCHEDULE_KIND_EVERY
	}
	return pb.ScheduleKind_SCHEDULE_KIND_CRON
}

func (f filter) admits(e *entry) bool {
	return e != nil && (!f.byEnabled || f.enabled == e.Enabled) && (!f.byStatus || f.status == e.State.LastRun.GetStatus()) &&
		(f.agent == "" || f.agent == e.agent) && (f.kind == 0 || f.kind == kindOf(e.definition.Schedule)) && strings.Contains(e.words, f.query)
}

func (f filter) compare(a, b *entry) int {
	order := cmp.Compare(a.nextOrNever, b.nextOrNever)
	switch f.order {
	case pb.JobOrder_JOB_ORDER_UPDATE_TIME:
		order = cmp.Compare(a.Updated, b.Updated)
	case pb.JobOrder_JOB_ORDER_NAME:
		order = cmp.Compare(a.name, b.name)
	}
	// Those without a next run come last either way.
	if f.descending && (f.order != 0 || max(a.nextOrNever, b.nextOrNever) != math.MaxInt64) {
		order = -order
	}
	return cmp.Or(order, cmp.Compare(a.ID, b.ID))
}

func (l *listing) toggle(e *entry) { subtle.XORBytes(l.digest[:], l.digest[:], e.digest[:]) }

// replace puts a job in the place of the one with that id. Nil removes it.
func (x *index) replace(id string, j *job) {
	x.mu.Lock()
	defer x.mu.Unlock()
	old := x.byID[id]
	delete(x.byID, id)
	if j != nil {
		x.byID[id] = newEntry(j)
	}
	for _, l := range x.listings {
		if l.admits(old) {
			at, _ := slices.BinarySearchFunc(l.entries, old, l.compare)
			l.entries = slices.Delete(l.entries, at, at+1)
			l.toggle(old)
		}
		if e := x.byID[id]; l.admits(e) {
			at, _ := slices.BinarySearchFunc(l.entries, e, l.compare)
			l.entries = slices.Insert(l.entries, at, e)
			l.toggle(e)
		}
	}
}

// get returns nil if there is no such job.
func (x *index) get(id string) *entry {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.byID[id]
}

// named returns the jobs that have a name, in any letter case.
func (x *index) named(name string) (found []*entry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, e := range x.byID {
		if strings.EqualFold(e.name, name) {
			found = append(found, e)
		}
	}
	return found
}

// page returns some of the jobs that a filter admits, how many it admits, and a digest of them all.
func (x *index) page(f filter, offset, size int) (_ []*entry, total int, digest string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	l := x.listingOf(f)
	total = len(l.entries)
	return slices.Clone(l.entries[min(offset, total):min(offset+size, total)]), total, hex.EncodeToString(l.digest[:])
}

// listingOf finds a listing, or else picks its jobs from the standing one that has the same order.
func (x *index) listingOf(f filter) *listing {
	if at := slices.Index(standingFilters, f); at >= 0 {
		return x.listings[at]
	}
	standing := len(standingFilters)
	if at := slices.IndexFunc(x.listings, func(l *listing) bool { return l.filter == f }); at >= 0 {
		l := x.listings[at]
		x.listings = append(slices.Delete(x.listings, at, at+1), l)
		return l
	}
	if len(x.listings) == standing+maxRecent {
		x.listings = slices.Delete(x.listings, standing, standing+1)
	}
	l := &listing{filter: f}
	for _, e := range x.listingOf(filter{order: f.order, descending: f.descending}).entries {
		if f.admits(e) {
			l.entries = append(l.entries, e)
			l.toggle(e)
		}
	}
	x.listings = append(x.listings, l)
	return l
}
