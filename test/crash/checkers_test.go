package crash_test

import (
	"crypto/ed25519"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/audit"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// sample is a small history that keeps every promise: Ana's allow beats Ben's deny, and is then run on a node.
type sample struct {
	*history
	ana, ben, use *call
	stream        *subscription
	// entries holds each entry's subject and type, and tamper changes their export.
	entries []string
	tamper  func(export string) string
}

func newSample() *sample {
	open := view{id: "job", status: pending, created: 11, deadline: 100}
	settled := open
	settled.status, settled.by, settled.settled = allowed, "ana", 25
	used := settled
	used.consumed = true
	later := &view{id: "next", status: pending, created: 60, deadline: 70}
	s := &sample{
		history: newHistory(),
		ana:     &call{verb: resolve, id: "job", wants: allowed, tag: "ana", began: 20, ended: 30, won: true, saw: &settled},
		ben:     &call{verb: resolve, id: "job", wants: denied, tag: "ben", began: 21, ended: 31, saw: new(settled)},
		use:     &call{verb: consume, id: "job", began: 40, ended: 45, won: true},
		stream:  &subscription{live: 5, events: []*view{&open, new(settled), later}},
	}
	s.calls["job"] = []*call{{verb: request, id: "job", began: 10, ended: 12, won: true, saw: &open}, s.ana, s.ben, s.use}
	s.final["job"], s.final["next"] = &used, &view{id: "next", status: expired, by: "timeout", created: 60, deadline: 70, settled: 70}
	s.outages, s.subscriptions, s.dispatches = []outage{{200, 210}}, []*subscription{s.stream}, []dispatch{{"job", argvOf("job")}}
	s.messages = []message{
		{channel: telegram, id: "job", recorded: true, outcome: allowed},
		{channel: qq, id: "job", recorded: true, live: true},
		{channel: qq, id: "job", outcome: allowed},
	}
	s.entries = []string{"job requested", "job allowed", "job consumed", "next requested", "next expired"}
	s.tamper = func(export string) string { return export }
	return s
}

func (s *sample) exportJournal(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	var export strings.Builder
	head := audit.Head{First: 1}
	for _, text := range s.entries {
		subject, change, _ := strings.Cut(text, " ")
		entry := audit.Entry{Seq: head.Last + 1, Type: "approval." + change, Subject: subject, Summary: "deploy", Prev: head.Hash}
		line := entry.Encode()
		export.WriteString(string(line) + "\n")
		head.Last, head.Hash = entry.Seq, entry.Hash
	}
	signed, err := head.Sign(private)
	require.NoError(t, err)
	s.journal, s.journalKey = s.tamper(export.String()+string(signed)), public
}

// killBeforeUse makes the request durable, and kills approvald between the allow and its use.
func (s *sample) killBeforeUse() { s.calls["job"][0].durable, s.outages = true, []outage{{33, 35}} }

// withVotes makes it take two people: cy votes, and dee's allow is the last.
func (s *sample) withVotes() {
	s.calls["job"][0].takesVotes, s.ana.tag, s.entries = true, "dee", slices.Insert(s.entries, 1, "job voted", "job voted")
	for _, v := range []*view{s.ana.saw, s.ben.saw, s.stream.events[1], s.final["job"]} {
		v.by, v.votes = "dee", "cy dee"
	}
	s.also(call{verb: resolve, wants: allowed, tag: "cy", began: 13, ended: 14, saw: &view{id: "job", status: pending, votes: "cy"}})
}

func (s *sample) also(c call) {
	c.id = "job"
	s.add(&c)
}

func TestEachCheckerCatchesItsBreachAndNothingElse(t *testing.T) {
	for name, c := range map[string]struct {
		change func(s *sample)
		breaks []string
	}{
		"as it is":                              {func(*sample) {}, nil},
		"an unclear verdict that took effect":   {func(s *sample) { s.ana.unclear, s.ana.won, s.ana.saw = true, false, nil }, nil},
		"an unclear verdict that never arrived": {func(s *sample) { s.also(call{verb: resolve, wants: denied, began: 13, ended: 14, unclear: true}) }, nil},
		"a stream that a kill cut short":        {func(s *sample) { s.stream.events = s.stream.events[:1] }, nil},
		"a stream that began after the outcome": {func(s *sample) { s.stream.live, s.stream.events = 50, s.stream.events[2:] }, nil},
		"a copy of a card with a lost receipt":  {func(s *sample) { s.messages = append(s.messages, message{channel: telegram, id: "job", live: true}) }, nil},

		"two winners":           {func(s *sample) { s.ben.won = true }, []string{"linearizable", "one winner", "nothing lost"}},
		"two uses":              {func(s *sample) { s.also(*s.use) }, []string{"linearizable", "one consume"}},
		"a forgotten use":       {func(s *sample) { s.final["job"].consumed, s.dispatches = false, nil }, []string{"linearizable", "nothing lost", "one entry"}},
		"a rewritten decision":  {func(s *sample) { s.final["job"].settled++ }, []string{"nothing lost"}},
		"a stale read":          {func(s *sample) { s.also(call{verb: read, began: 32, ended: 33, saw: &view{status: pending}}) }, []string{"linearizable"}},
		"a use after a cancel":  {func(s *sample) { s.also(call{verb: cancel, began: 41, ended: 46, saw: s.ana.saw}) }, []string{"linearizable"}},
		"a use after a restart": {func(s *sample) { s.outages = []outage{{33, 35}} }, []string{"linearizable"}},
		"a late commit":         {func(s *sample) { s.final["job"].deadline = 25 }, []string{"no late allow"}},
		"a backdated allow":     {func(s *sample) { s.final["job"].deadline, s.ana.began = 26, 27 }, []string{"no late allow"}},
		"a missed request":      {func(s *sample) { s.stream.events = s.stream.events[1:] }, []string{"no gap"}},
		"a missed outcome":      {func(s *sample) { s.stream.events = slices.Delete(s.stream.events, 1, 2) }, []string{"no gap"}},
		"live buttons":          {func(s *sample) { s.messages[0].live = true }, []string{"cards finished"}},
		"an untrue card":        {func(s *sample) { s.messages[0].outcome = denied }, []string{"cards finished"}},
		"no follow-up":          {func(s *sample) { s.messages = s.messages[:2] }, []string{"cards finished"}},
		"a second dispatch":     {func(s *sample) { s.dispatches = append(s.dispatches, s.dispatches[0]) }, []string{"one dispatch"}},
		"an unapproved run":     {func(s *sample) { s.dispatches[0] = dispatch{"next", argvOf("next")} }, []string{"only approved runs"}},
		"another command":       {func(s *sample) { s.dispatches[0].argv = []string{"reboot"} }, []string{"only approved runs"}},
		"an internal error": {
			func(s *sample) {
				s.also(call{verb: read, began: 50, ended: 51, refusal: pb.ErrorReason_ERROR_REASON_INTERNAL})
			},
			[]string{"linearizable", "expected errors"},
		},
		"a lost record": {
			func(s *sample) {
				delete(s.final, "job")
				s.dispatches, s.messages = nil, nil
			},
			[]string{"linearizable", "nothing lost", "one entry"},
		},

		"a durable allow used after a restart": {(*sample).killBeforeUse, nil},
		"a durable allow used before and after a restart": {
			func(s *sample) {
				s.killBeforeUse()
				s.also(call{verb: consume, began: 31, ended: 32, won: true})
			},
			[]string{"linearizable", "one consume"},
		},
		"a durable allow that a restart voids": {
			func(s *sample) {
				s.killBeforeUse()
				s.also(call{verb: consume, began: 36, ended: 37, refusal: epochEnded})
			},
			[]string{"linearizable", "durable kept"},
		},
		"a durable deadline that a restart moves": {
			func(s *sample) {
				s.killBeforeUse()
				s.final["job"].deadline++
			},
			[]string{"durable kept"},
		},

		"a withdrawal that outlasts a restart": {
			func(s *sample) {
				s.also(call{verb: cancel, began: 31, ended: 32, saw: s.ana.saw})
				s.outages, s.dispatches, s.entries[2] = []outage{{33, 35}}, nil, "job withdrawn"
				s.use.won, s.use.refusal, s.final["job"].consumed = false, allowLapsed, false
			},
			nil,
		},

		"two voters": {(*sample).withVotes, nil},
		"one voter twice": {
			func(s *sample) {
				s.withVotes()
				s.calls["job"][4].tag = "dee"
			},
			[]string{"linearizable", "enough people"},
		},
		"a lost vote": {
			func(s *sample) {
				s.withVotes()
				s.also(call{verb: resolve, wants: allowed, tag: "eve", began: 12, ended: 12, saw: &view{id: "job", status: pending, votes: "eve"}})
			},
			[]string{"linearizable", "votes kept"},
		},

		"two writers in one epoch": {func(s *sample) { s.writers = map[int64][]string{1: {"a"}, 2: {"a", "b"}} }, []string{"one writer"}},
		"a missing entry":          {func(s *sample) { s.entries = slices.Delete(s.entries, 2, 3) }, []string{"one entry"}},
		"a repeated entry":         {func(s *sample) { s.entries = append(s.entries, "next expired") }, []string{"one entry"}},
		"an untrue entry":          {func(s *sample) { s.entries[1] = "job denied" }, []string{"one entry"}},
		"an entry for nothing":     {func(s *sample) { s.entries = append(s.entries, "other requested") }, []string{"one entry"}},
		"an altered entry": {
			func(s *sample) { s.tamper = strings.NewReplacer("deploy", "reboot").Replace },
			[]string{"journal verifies"},
		},
	} {
		s := newSample()
		c.change(s)
		s.exportJournal(t)
		assert.ElementsMatch(t, c.breaks, slices.Collect(maps.Keys(breaches(s.history))), name)
	}
}

func TestCallsThatDoNotOverlapAreNoRace(t *testing.T) {
	s := newSample()
	assert.Equal(t, 1, s.tally()["races to settle"])
	s.ben.began = s.ana.ended
	assert.Contains(t, s.tally().missing(), "races to settle")
}
