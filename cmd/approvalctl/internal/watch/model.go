package watch

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// settleTime is how long a request must have stood still on the screen before a key can answer it.
// It is longer than a keyboard's delay before repeating, so a key that is held down answers only one.
const settleTime = 750 * time.Millisecond

const keptNotices = 5

// service is what the inbox asks of approvald. Both calls return at once, and the model is told the result later.
type service interface {
	resolve(*approvaldv1.ResolveApprovalRequest)
	preview(*approvaldv1.Approval, *approvaldv1.GrantTerms)
}

// model is the state of the inbox. It does no input or output.
type model struct {
	service service
	inbox   sdk.Inbox
	pending []*approvaldv1.Approval
	stale   bool // pending lags behind inbox
	live    bool
	outage  error
	partial bool          // more is pending than the replay held
	skew    time.Duration // approvald's clock minus ours

	// current is the request on show. A dialog keeps it there even once it is settled,
	// so that the rest of a half-typed note cannot answer the next one.
	current *approvaldv1.Approval
	row     int
	scroll  int
	readAll bool
	sheet   view.Sheet
	page    int
	// shown is where current was last drawn, and steadyFrom when keys may answer it there.
	shown      placement
	steadyFrom time.Time

	note    *noteDialog
	always  *alwaysDialog
	held    *heldAnswer
	sending bool
	// sent is the decision last sent.
	sent    approvaldv1.Decision
	message cli.Line
	// guarded is the latest call that the built-in rule denied. It stays in the heading, where no key clears it.
	guarded *approvaldv1.Approval
	// notices are the latest few, oldest first.
	notices []*approvaldv1.Notice
}

type placement struct {
	id            string
	row           int
	columns, rows int
	always        bool
	// summary is what an allow-always is said to cover.
	summary string
}

// apply takes in a step of the subscription.
func (m *model) apply(update sdk.Update, now time.Time) {
	m.inbox.Apply(update)
	m.stale = true
	switch approval := update.Event.GetApproval(); {
	case update.Outage != nil:
		m.live, m.outage = false, update.Outage
	case update.Notice != nil:
		m.notices = append(m.notices[max(0, len(m.notices)-keptNotices+1):], update.Notice)
	case update.Replay != nil:
		m.live, m.outage, m.partial = true, nil, update.Replay.GetTruncated()
		m.skew = update.Replay.GetServerTime().AsTime().Sub(now)
	case approval.GetId() == m.current.GetId() && approval.GetOutcome() != nil:
		m.sayOutcome(approval, " ")
	case approval.GetOutcome().GetRule() == words.SelfGuard && !update.Event.GetQuiet():
		m.guarded = approval
	}
}

// refresh keeps the same request on show for as long as it is pending.
func (m *model) refresh() {
	if m.stale {
		m.pending, m.stale = m.inbox.Pending(), false
	}
	if row := m.find(); row >= 0 {
		m.row = row
		m.revise(m.pending[row])
	} else if m.note == nil && m.always == nil && !m.sending {
		m.show(m.row)
	}
}

// revise shows the votes of a newer form of the request on show, and keeps the attachments that have been fetched.
func (m *model) revise(newer *approvaldv1.Approval) {
	if newer.GetRevision() <= m.current.GetRevision() {
		return
	}
	revised := proto.CloneOf(newer)
	revised.Presentation.Attachments = m.current.GetPresentation().GetAttachments()
	m.current, m.sheet = revised, view.Sheet{}
}

func (m *model) find() int {
	return slices.IndexFunc(m.pending, func(a *approvaldv1.Approval) bool { return a.GetId() == m.current.GetId() })
}

func (m *model) show(row int) {
	m.row = max(0, min(row, len(m.pending)-1))
	var next *approvaldv1.Approval
	if len(m.pending) > 0 {
		next = m.pending[m.row]
	}
	if next.GetId() != m.current.GetId() {
		m.current, m.scroll, m.readAll, m.sheet = next, 0, false, view.Sheet{}
	}
}

// press handles a key, and reports false to quit.
func (m *model) press(k key) bool {
	m.refresh()
	switch {
	case k.name == "ctrl-c":
		return false
	case m.held != nil:
		m.takeBack(k)
	case m.note != nil:
		m.pressInNote(k)
	case k.pasted:
		m.unsettle(k)
	case m.always != nil:
		m.pressInAlways(k)
	case k.name == "q":
		return false
	case !m.sending && m.current != nil:
		m.pressInList(k)
	default:
		m.unsettle(k)
	}
	return true
}

func (m *model) pressInList(k key) {
	m.message = nil
	switch k.name {
	case "j", "right", "tab":
		m.show(m.row + 1)
	case "k", "left":
		m.show(m.row - 1)
	case "down":
		m.scrollOrMove(1)
	case "up":
		m.scrollOrMove(-1)
	case " ", "pgdn":
		m.scroll += m.page
	case "b", "pgup":
		m.scroll -= m.page
	case "g", "home":
		m.scroll = 0
	case "G", "end":
		m.scroll = len(m.sheet.Lines)
	case "a":
		may := m.mayAllow(k, approvaldv1.Decision_DECISION_ALLOW_ONCE)
		if shown := m.current.GetPresentation(); words.NeedsAnswer(shown) {
			m.note = &noteDialog{question: shown.GetQuestion(), void: !may, opened: k.at}
		} else if may {
			m.hold(k, &approvaldv1.ResolveApprovalRequest{Decision: approvaldv1.Decision_DECISION_ALLOW_ONCE})
		}
	case "A":
		if m.mayAllow(k, approvaldv1.Decision_DECISION_ALLOW_ALWAYS) {
			m.openAlways()
		}
	case "d":
		if m.mayAnswer(k) {
			m.hold(k, &approvaldv1.ResolveApprovalRequest{Decision: approvaldv1.Decision_DECISION_DENY})
		}
	case "n":
		// Always opens, since the letters of the note would otherwise be taken for commands.
		m.note = &noteDialog{void: !m.mayAnswer(k), opened: k.at}
	}
	// Any key may be part of something that is typed into the wrong window.
	m.unsettle(k)
}

// scrollOrMove scrolls a long request, and goes to the neighbour of one that fits.
func (m *model) scrollOrMove(by int) {
	if len(m.sheet.Lines) > m.page {
		m.scroll += by
	} else {
		m.show(m.row + by)
	}
}

func (m *model) unsettle(k key) { m.steadyFrom = later(m.steadyFrom, k.at.Add(settleTime)) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// mayAnswer reports whether the key was meant for the request on show, and says why not.
func (m *model) mayAnswer(k key) bool {
	steady := m.shown.id == m.current.GetId() && m.shown.row == m.row && !k.at.Before(m.steadyFrom)
	m.unsettle(k)
	switch {
	case !m.live:
		m.message = cli.Line{cli.Yellow("Not connected, so nothing was sent.")}
	case !steady:
		m.message = cli.Line{cli.Yellow("Too soon, so nothing was sent. Read it, then press again.")}
	}
	return m.live && steady
}

func (m *model) mayAllow(k key, decision approvaldv1.Decision) bool {
	switch {
	case !m.mayAnswer(k):
	case m.current.GetStepUp():
		m.message = cli.Line{cli.Yellow("Use a passkey at "), cli.Cyan(cmp.Or(cli.Link(m.current), m.current.GetUrlPath()))}
	case !view.Offers(m.current, decision):
		m.message = cli.Line{cli.Yellow("This request does not offer that answer.")}
	case chattext.ShowsOnlyStart(m.current.GetPresentation()):
		m.message = cli.Line{cli.Yellow("An attachment has not arrived whole, so nothing was sent.")}
	case !m.readAll:
		m.message = cli.Line{cli.Yellow("There is more below. Read to the end first: space, or G.")}
	default:
		return true
	}
	return false
}

// attachmentsRead puts the whole request in place of the one on show, to be read to its new end.
func (m *model) attachmentsRead(of, whole *approvaldv1.Approval, err error) {
	switch {
	case of != m.current:
	case err != nil:
		m.message = cli.Line{cli.Red(sdk.Message(err))}
	default:
		m.current, m.readAll, m.sheet = whole, false, view.Sheet{}
	}
}

func (m *model) send(req *approvaldv1.ResolveApprovalRequest) {
	req.Id, req.Kind = m.current.GetId(), m.current.GetKind()
	m.sending, m.sent, m.message = true, req.GetDecision(), cli.Line{cli.Dim("Sending…")}
	m.service.resolve(req)
}

// resolved shows what the ledger holds, which need not be what was sent.
func (m *model) resolved(resp *approvaldv1.ResolveApprovalResponse, err error) {
	m.sending = false
	if err != nil {
		m.message = cli.Line{cli.Red(m.current.GetId() + ": " + sdk.Message(err))}
		return
	}
	m.note, m.stale = nil, true
	// A vote comes by the subscription too. Its reply may be older than the outcome, and must not bring the request back.
	if !resp.GetVoted() {
		m.inbox.Apply(sdk.Update{Event: &approvaldv1.ApprovalEvent{Approval: resp.GetApproval()}})
	}
	switch outcome := resp.GetApproval().GetOutcome(); {
	case resp.GetVoted():
		m.message = view.Voted(resp.GetApproval())
	// After a lost reply, the decision that was sent may well be this one's own.
	case resp.GetApplied() || outcome.GetDecision() == m.sent && outcome.GetAnswer() == nil:
		m.sayOutcome(resp.GetApproval(), " ")
	default:
		m.sayOutcome(resp.GetApproval(), " was already ")
	}
	if resp.GetNoteMasked() {
		m.message = slices.Insert(m.message, 0, cli.Yellow("Part of your note was masked as a secret. "))
	}
}

func (m *model) sayOutcome(approval *approvaldv1.Approval, verb string) {
	m.message = slices.Concat(cli.Line{cli.Cyan(approval.GetId()), cli.Plain(verb)}, view.Outcome(approval), cli.Line{cli.Dim("  " + view.Row(approval))})
}
