package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Whole records are read and their commands parsed, so fewer are sampled than counted.
const (
	maxSampled      = 2000
	maxSampledBytes = 8 << 20
	maxFrequent     = 10
)

// frequency counts a habit or, for a request that has none, its text.
type frequency struct {
	habit
	counts *pb.FrequentRequest
}

// mostAsked returns what the records ask for most often, and how many of them it has read. The latest come first in ids.
func mostAsked(q ledger.Querier, current *config.Config, ids []string) (top []*pb.FrequentRequest, sampled int32, _ error) {
	type key struct {
		habit
		requester, text string
	}
	found, room := map[key]frequency{}, maxSampledBytes
	note := func(k key, r *approval.Record) {
		if found[k].counts == nil {
			found[k] = frequency{k.habit, &pb.FrequentRequest{
				Subject: cmp.Or(k.text, strings.TrimSpace(k.command+k.tool+" "+k.domain)), Requester: r.Presentation.RequesterName,
				Project: k.project, ApprovalId: r.ID, Coverable: k.habit != habit{},
			}}
		}
		countAnswer(found[k].counts, r)
	}
	for _, id := range ids {
		if room <= 0 {
			break
		}
		r, err := store.Approval(q, id)
		if err != nil {
			return nil, 0, err
		}
		sampled++
		if r == nil { // It has been pruned since.
			continue
		}
		room -= proto.Size(r.Presentation)
		habits := habitsOf(current, r)
		for h := range habits {
			note(key{habit: h}, r)
		}
		if len(habits) == 0 && r.Kind != pb.Kind_KIND_QUESTION {
			note(key{requester: r.Presentation.RequesterName, text: chattext.Cut(r.Summary(), maxSummaryLength)}, r)
		}
	}
	return topOf(slices.Collect(maps.Values(found)), namesIn(current)), sampled, nil
}

func countAnswer(counts *pb.FrequentRequest, r *approval.Record) {
	counts.Asked++
	switch {
	case deniedByPerson(r):
		counts.Denied++
	case r.Outcome.Reason == pb.Reason_REASON_USER:
		counts.Allowed++
	}
}

func topOf(all []frequency, ruleNames map[string]bool) (top []*pb.FrequentRequest) {
	slices.SortFunc(all, func(a, b frequency) int {
		return cmp.Or(cmp.Compare(b.counts.Asked, a.counts.Asked), cmp.Compare(a.counts.Subject, b.counts.Subject), cmp.Compare(a.counts.ApprovalId, b.counts.ApprovalId))
	})
	for _, each := range all[:min(len(all), maxFrequent)] {
		if counts := each.counts; counts.Coverable && counts.Denied == 0 && counts.Allowed >= defaultMinAllows {
			counts.Rule = each.rule(ruleNames, counts.Allowed)
		}
		top = append(top, each.counts)
	}
	return top
}
