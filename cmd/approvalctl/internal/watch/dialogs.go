package watch

import (
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// maxNote is the API's limit, in characters.
const maxNote = 2000

// noteDialog collects the note of a denial, or the answer to a question.
type noteDialog struct {
	text []rune
	// question is set if the text is its answer.
	question *approvaldv1.QuestionPresentation
	// void is a dialog that was opened too soon, perhaps for another request. It only swallows keys.
	void   bool
	opened time.Time
	// hasty is a note that followed its key without a pause, as "pm test" does. Enter only ends it, and its own key sends it.
	hasty, ended bool
}

// confirmKey sends a text that has been ended.
func (n *noteDialog) confirmKey() string {
	if n.question != nil {
		return "a"
	}
	return "d"
}

func (n *noteDialog) request() *approvaldv1.ResolveApprovalRequest {
	if n.question != nil {
		return &approvaldv1.ResolveApprovalRequest{Decision: approvaldv1.Decision_DECISION_ALLOW_ONCE, Answer: chattext.ReadAnswer(n.question, string(n.text))}
	}
	return &approvaldv1.ResolveApprovalRequest{Decision: approvaldv1.Decision_DECISION_DENY, Note: string(n.text)}
}

func (m *model) pressInNote(k key) {
	note := m.note
	note.hasty = note.hasty || k.at.Before(note.opened.Add(settleTime))
	if k.pasted && (k.name == "enter" || k.name == "tab") {
		k.name = " "
	}
	switch r, size := utf8.DecodeRuneInString(k.name); {
	case m.sending:
	case note.ended && k.name == note.confirmKey() && !k.pasted:
		if m.mayAnswer(k) {
			m.hold(k, note.request())
		}
	case note.ended && k.name != "esc":
		m.unsettle(k)
	case size == len(k.name) && !unicode.IsControl(r):
		if len(note.text) == maxNote {
			m.message = cli.Line{cli.Yellow("A note or an answer holds at most 2,000 characters.")}
		} else {
			note.text = append(note.text, r)
		}
	case k.pasted:
	case k.name == "backspace":
		note.text = note.text[:max(0, len(note.text)-1)]
	case k.name == "ctrl-u":
		note.text = nil
	case k.name == "esc" || k.name == "enter" && note.void:
		m.note = nil
		m.unsettle(k)
	case k.name == "enter" && note.question != nil && note.request().GetAnswer() == nil:
		m.message = cli.Line{cli.Yellow("Nothing was sent. Answer with " + view.Takes(note.question) + ".")}
	case k.name == "enter" && note.hasty:
		note.ended = true
		m.unsettle(k)
	case k.name == "enter" && m.live:
		m.send(note.request())
	}
}

// lifetimes are the choices for a grant, of which the first is until it is revoked.
var lifetimes = []time.Duration{0, 15 * time.Minute, time.Hour, 8 * time.Hour, 7 * 24 * time.Hour, 30 * 24 * time.Hour}

// alwaysDialog shapes a grant and shows what it would cover.
type alwaysDialog struct {
	lifetime int
	session  bool
	// reaches are the choices of what to allow, and reach is the one on show.
	reaches []*approvaldv1.GrantTerms
	reach   int
	// terms are those of the latest preview asked for, and summary is its answer once that has come.
	terms   *approvaldv1.GrantTerms
	summary string
}

// reachesOf lists the suggestion, then the exact request, then the whole tool or ever shorter prefixes.
func reachesOf(offer *approvaldv1.GrantOffer) (reaches []*approvaldv1.GrantTerms) {
	if offer.GetSuggestion() != nil {
		reaches = append(reaches, &approvaldv1.GrantTerms{Suggested: true})
	}
	reaches = append(reaches, &approvaldv1.GrantTerms{})
	if offer.GetTool() {
		reaches = append(reaches, &approvaldv1.GrantTerms{WholeTool: true})
	}
	for length := len(offer.GetPrefixArguments()); length > 0; length-- {
		reaches = append(reaches, &approvaldv1.GrantTerms{PrefixLength: int32(length)})
	}
	return reaches
}

func (m *model) openAlways() {
	offer := m.current.GetPresentation().GetGrantOffer()
	// The suggestion is wider than the request, so it starts out limited to the session.
	m.always = &alwaysDialog{reaches: reachesOf(offer), session: offer.GetSuggestion() != nil && offer.GetSession()}
	m.askPreview()
}

func (m *model) askPreview() {
	d := m.always
	d.terms, d.summary = proto.CloneOf(d.reaches[d.reach]), ""
	d.terms.SessionOnly = d.session
	if d.lifetime > 0 {
		d.terms.Lifetime = durationpb.New(lifetimes[d.lifetime])
	}
	m.service.preview(m.current, d.terms)
}

// previewed drops the answer about terms that have changed since.
func (m *model) previewed(terms *approvaldv1.GrantTerms, summary string, err error) {
	if m.always == nil || m.always.terms != terms {
		return
	}
	m.always.summary, m.message = summary, nil
	if err != nil {
		m.message = cli.Line{cli.Red(sdk.Message(err))}
	}
}

func (m *model) pressInAlways(k key) {
	d, offer := m.always, m.current.GetPresentation().GetGrantOffer()
	switch {
	case k.name == "esc" || k.name == "q" || k.name == "n":
		m.always, m.message = nil, nil
		return
	case k.name == "y":
		m.confirmAlways(k)
		return
	case k.name == "t" && offer != nil:
		d.lifetime = (d.lifetime + 1) % len(lifetimes)
	case k.name == "s" && offer.GetSession():
		d.session = !d.session
	case k.name == "w" && len(d.reaches) > 1:
		d.reach = (d.reach + 1) % len(d.reaches)
	default:
		m.unsettle(k)
		return
	}
	m.askPreview()
}

func (m *model) confirmAlways(k key) {
	if m.always.summary == "" || m.shown.summary != m.always.summary || !m.mayAnswer(k) {
		return
	}
	req := &approvaldv1.ResolveApprovalRequest{Decision: approvaldv1.Decision_DECISION_ALLOW_ALWAYS}
	if m.current.GetPresentation().GetGrantOffer() != nil {
		req.Grant = m.always.terms
	}
	m.always = nil
	m.send(req)
}
