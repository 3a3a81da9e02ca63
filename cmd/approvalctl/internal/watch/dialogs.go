package watch

import (
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// maxNote is the API's limit, in characters.
const maxNote = 2000

// noteDialog collects the note of a denial.
type noteDialog struct {
	text []rune
	// void is a dialog that was opened too soon, perhaps for another request. It only swallows keys.
	void   bool
	opened time.Time
	// hasty is a note that followed its key without a pause, as "pm test" does. Enter only ends it, and d sends it.
	hasty, ended bool
}

func (n *noteDialog) denial() *approvaldv1.ResolveApprovalRequest {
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
	case note.ended && k.name == "d" && !k.pasted:
		if m.mayAnswer(k) {
			m.hold(k, note.denial())
		}
	case note.ended && k.name != "esc":
		m.unsettle(k)
	case size == len(k.name) && !unicode.IsControl(r):
		if len(note.text) == maxNote {
			m.message = cli.Line{cli.Yellow("A note holds at most 2,000 characters.")}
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
	case k.name == "enter" && note.hasty:
		note.ended = true
		m.unsettle(k)
	case k.name == "enter" && m.live:
		m.send(note.denial())
	}
}

// lifetimes are the choices for a grant, of which the first is until it is revoked.
var lifetimes = []time.Duration{0, 15 * time.Minute, time.Hour, 8 * time.Hour, 7 * 24 * time.Hour, 30 * 24 * time.Hour}

// alwaysDialog shapes a grant and shows what it would cover.
type alwaysDialog struct {
	lifetime      int
	prefix        int32
	session, tool bool
	// terms are those of the latest preview asked for, and summary is its answer once that has come.
	terms   *approvaldv1.GrantTerms
	summary string
}

func (m *model) openAlways() {
	m.always = &alwaysDialog{}
	m.askPreview()
}

func (m *model) askPreview() {
	d := m.always
	d.terms, d.summary = &approvaldv1.GrantTerms{SessionOnly: d.session, PrefixLength: d.prefix, WholeTool: d.tool}, ""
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
	switch choices := int32(len(offer.GetPrefixArguments())) + 1; {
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
	case k.name == "w" && offer.GetTool():
		d.tool = !d.tool
	case k.name == "w" && choices > 1:
		// From the exact command through ever shorter prefixes, and back.
		d.prefix = (d.prefix + choices - 1) % choices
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
