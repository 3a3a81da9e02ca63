package crash_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/surface"
)

// The pipeline's requests need two of the team, which includes the pipeline's owner.
const (
	votesNeeded = 2
	owner       = "ana"
	teamRoute   = `  - {match: {agents: pipeline}, reviewers: ["@team"], approvals: 2}
groups: {team: [ana, ben, cy, dee]}
`
	cannotAllow = pb.ErrorReason_ERROR_REASON_CANNOT_ALLOW
)

// voter is one way in which somebody answers. An admin has no name.
type voter struct {
	name string
	via  surface.Surface
}

func (c *clients) addTeam(cluster *cluster) {
	ways := func(name, owner string, role pb.TokenRole) []surface.Surface {
		created, err := cluster.Client("admin").Admin().CreateToken(cluster.t.Context(), &pb.CreateTokenRequest{Name: name, Role: role, Owner: owner})
		require.NoError(cluster.t, err)
		rest := surface.REST(cluster.edges[edgeA].get, created.GetSecret())
		cluster.t.Cleanup(rest.Close)
		return []surface.Surface{surface.GRPC(cluster.Dial(created.GetSecret())), rest}
	}
	c.pipeline, c.voters = ways("pipeline", owner, pb.TokenRole_TOKEN_ROLE_AGENT), []voter{{via: c.reviewers[0]}}
	for _, name := range []string{owner, "ben", "cy", "dee"} {
		for _, via := range ways(name, name, pb.TokenRole_TOKEN_ROLE_REVIEWER) {
			c.voters = append(c.voters, voter{name, via})
		}
	}
}

// runWithVotes is run for the pipeline's request. Its votes come in two rounds, so that a kill can fall between them.
func (r *race) runWithVotes() {
	r.requester, r.durable, r.takesVotes = r.pipeline, !r.oneIn(4), true
	if r.open(5*time.Second) == nil {
		return
	}
	defer r.finished.Add(1)
	together(r.votes(1 + r.random.IntN(3))...)
	pause, later, uses := r.upTo(2*time.Second), r.votes(3), []func(){r.spending(), r.spending()}
	r.listeners.Go(func() {
		time.Sleep(pause)
		together(later...)
		together(uses...)
	})
}

// votes returns some allows by anybody, a look, a use that does not wait, and perhaps a denial.
func (r *race) votes(n int) []func() {
	moves := []func(){r.look(), r.spending()}
	for range n {
		who := pick(r.random, r.voters)
		moves = append(moves, func() {
			r.invoke(call{verb: resolve, id: r.id, wants: allowed, tag: who.name}, who.via, pb.ApprovalService_ResolveApproval_FullMethodName,
				&pb.ResolveApprovalRequest{Id: r.id, Kind: pb.Kind_KIND_EXEC, Decision: decisions[allowed]}, &pb.ResolveApprovalResponse{})
		})
	}
	if who := pick(r.random, r.voters); r.oneIn(6) {
		moves = append(moves, func() { r.resolve(who.via, r.id, denied, "veto") })
	}
	return moves
}

// vote is apply for an allow of a pending approval that takes votes. The call's tag is its voter.
func (s state) vote(c *call) (next state, won bool, refusal pb.ErrorReason) {
	if c.tag == "" || c.tag == owner {
		return s, false, cannotAllow
	}
	if voters := strings.Fields(s.votes); !slices.Contains(voters, c.tag) {
		s.votes = strings.Join(append(voters, c.tag), " ")
	}
	if len(strings.Fields(s.votes)) == votesNeeded {
		s.status, s.by = allowed, c.tag
	}
	return s, s.status == allowed, 0
}

func takesVotes(calls []*call) bool {
	return slices.ContainsFunc(calls, func(c *call) bool { return c.takesVotes })
}

// enoughPeople goes by who really sent an allow, and not only by whom the ledger names.
func enoughPeople(h *history) (broken []string) {
	for id, calls := range h.calls {
		final := h.final[id]
		if final == nil || final.status != allowed || !takesVotes(calls) {
			continue
		}
		people := slices.DeleteFunc(slices.Compact(slices.Sorted(strings.FieldsSeq(final.votes))), func(name string) bool {
			return name == owner || !slices.ContainsFunc(calls, func(c *call) bool { return c.wants == allowed && c.tag == name })
		})
		if len(people) < votesNeeded {
			broken = append(broken, fmt.Sprintf("%+v was allowed by only %q", final, people))
		}
	}
	return broken
}

// votesKept holds the ledger to every vote that anybody was shown, its voter included.
func votesKept(h *history) (broken []string) {
	for id, views := range h.views() {
		for _, v := range views {
			if final := h.final[id]; final != nil && !strings.HasPrefix(final.votes, v.votes) {
				broken = append(broken, fmt.Sprintf("%+v was shown, but the ledger has %+v", v, final))
			}
		}
	}
	return broken
}

func (t tally) addVotes(h *history, calls []*call) {
	won, acrossKill := winners(calls, resolve), false
	for _, c := range calls {
		acknowledged := c.wants == allowed && !c.won && c.saw != nil && c.saw.status == pending
		acrossKill = acrossKill || acknowledged && len(won) > 0 && won[0].wants == allowed && h.restartedBetween(c.ended, won[0].ended)
		t["votes that settled nothing"] += count(acknowledged)
		t["allows that did not count"] += count(c.refusal == cannotAllow)
	}
	t["allows with votes from before and after a restart"] += count(acrossKill)
}
