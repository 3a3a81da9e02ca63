package run

import (
	"sync"
	"time"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// progress tells the person who asked how to get an answer, and counts down on a terminal.
type progress struct {
	out      *cli.Printer
	deadline time.Time

	mu sync.Mutex
	id string
	// votes and escalated are what was last said of them.
	votes     string
	escalated time.Time
	status    string // empty while no countdown is shown
	stopped   bool
}

func startProgress(out *cli.Printer, timeout time.Duration) *progress {
	p := &progress{out: out}
	if timeout > 0 {
		p.deadline = time.Now().Add(timeout)
	}
	if out.IsTerminal() {
		p.tick()
	}
	return p
}

// countTo moves the end of the countdown.
func (p *progress) countTo(deadline time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.deadline = deadline
}

func (p *progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped {
		p.draw()
		time.AfterFunc(time.Second/2, p.tick)
	}
}

func (p *progress) draw() {
	if p.status != "" {
		p.out.Status(cli.Yellow(p.status), cli.Plain(", "+cli.Brief(time.Until(p.deadline))+" left. "), cli.Dim("Ctrl-C cancels."))
	}
}

// say prints lines above the countdown, and gives the countdown a new status.
func (p *progress) say(status string, lines ...cli.Line) {
	if p.status != "" {
		p.out.Status()
	}
	p.out.Lines(lines)
	p.status = status
	p.draw()
}

func (p *progress) pending(approval *approvaldv1.Approval) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.deadline.IsZero() {
		p.deadline = time.Now().Add(approval.GetExpireTime().AsTime().Sub(approval.GetCreateTime().AsTime()))
	}
	status := waitingFor(approval)
	if approval.GetId() == p.id {
		p.say(status, cli.Line{cli.Plain("approvald is back.")})
		return
	}
	heading := "Approval needed: "
	if p.id != "" {
		heading = "Asking again after a restart: "
	}
	p.id = approval.GetId()
	link := cli.Line{cli.Cyan(cli.Link(approval))}
	if link.Width() == 0 {
		link = cli.Line{cli.Cyan(approval.GetUrlPath()), cli.Plain(" on the approval page")}
	}
	// Anywhere but on a terminal the reader may be the very agent that asks, so it is not told how to answer.
	answer := cli.Line{cli.Dim("  ID    "), cli.Plain(p.id)}
	if p.out.IsTerminal() && approval.GetQuorum() == nil {
		answer = cli.Line{cli.Dim("  or    "), cli.Suggest("allow", p.id)}
	}
	p.say(status, p.out.Fit(cli.Bold(heading), cli.Plain(view.Summary(approval))), append(cli.Line{cli.Dim("  Open  ")}, link...), answer)
	p.votes, p.escalated = chattext.Progress(approval, "en"), approval.GetEscalateTime().AsTime()
	if need := chattext.Need(approval, "en"); need != "" {
		p.say(status, cli.Line{cli.Dim("  Needs "), cli.Plain(need)})
	}
	if len(approval.GetQuorum().GetVotes()) > 0 {
		p.say(status, cli.Line{cli.Dim("  Votes "), cli.Plain(p.votes)})
	}
}

func waitingFor(approval *approvaldv1.Approval) string {
	if chattext.TakesVotes(approval) {
		return "Waiting at " + chattext.Tally(approval, "en") + " votes"
	}
	return "Waiting for an answer"
}

// progressed tells of a vote or an escalation.
func (p *progress) progressed(approval *approvaldv1.Approval) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := approval.GetEscalateTime().AsTime(); at.After(p.escalated) {
		p.escalated = at
		p.say(waitingFor(approval), cli.Line{cli.Plain("Escalated: more reviewers have been asked.")})
	}
	if votes := chattext.Progress(approval, "en"); votes != p.votes {
		p.votes = votes
		p.say(waitingFor(approval), cli.Line{cli.Dim("  Votes "), cli.Plain(votes)})
	}
}

func (p *progress) outage(error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.id == "" {
		p.say("", cli.Line{cli.Plain("approvald is not available. Trying for a few seconds, in case it is restarting.")})
		return
	}
	p.say("Waiting for approvald", cli.Line{cli.Plain("approvald has gone away. Trying again until the deadline.")})
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.say("")
	p.stopped = true
}

func (p *progress) allowed(approval *approvaldv1.Approval) {
	p.out.Line(append(cli.Line{cli.Dim("approvalctl: ")}, view.Outcome(approval)...)...)
	p.out.Paragraph(cli.Dim("  Note: "), approval.GetOutcome().GetNote())
}
