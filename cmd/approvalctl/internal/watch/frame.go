package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	minColumns  = 30
	maxListRows = 8
)

// frame lays out the whole screen, and takes it as seen from now on.
func (m *model) frame(columns, rows int, now time.Time) []cli.Line {
	m.refresh()
	at := placement{id: m.current.GetId(), row: m.row, columns: columns, rows: rows, always: m.always != nil}
	if m.always != nil {
		at.summary = m.always.summary
	}
	if at != m.shown {
		m.shown, m.steadyFrom = at, later(m.steadyFrom, now.Add(settleTime))
	}
	// The list's height is fixed, so that a new request never moves the one being read.
	top := append([]cli.Line{m.heading()}, m.list(columns, min(rows/5, maxListRows), now)...)
	bottom := m.footer(columns, now)
	m.page = rows - len(top) - len(bottom) - 2
	if m.page < 1 || columns < minColumns {
		m.shown = placement{}
		return []cli.Line{cli.Line{cli.Yellow("Make the window larger.")}.Cut(columns)}
	}
	body, position := m.body(columns)
	lines := slices.Concat(top, []cli.Line{rule(columns, m.current.GetId())}, padded(body, m.page), []cli.Line{rule(columns, position)}, bottom)
	for i, line := range lines {
		lines[i] = line.Cut(columns)
	}
	return lines
}

func padded(lines []cli.Line, height int) []cli.Line {
	return slices.Concat(lines, make([]cli.Line, max(0, height-len(lines))))
}

func rule(columns int, label string) cli.Line {
	line := cli.Line{cli.Dim("──")}
	if label != "" {
		line = append(line, cli.Bold(" "+label+" "))
	}
	return append(line, cli.Dim(strings.Repeat("─", max(0, columns-line.Width()))))
}

func (m *model) heading() cli.Line {
	line := cli.Line{cli.Bold("approvald  ")}
	switch {
	case m.outage != nil:
		return append(line, cli.Red("reconnecting: "+sdk.Message(m.outage)))
	case !m.live:
		return append(line, cli.Dim("connecting…"))
	case m.partial:
		return append(line, cli.Plain(fmt.Sprintf("%d pending, and more after these", len(m.pending))))
	}
	line = append(line, cli.Plain(fmt.Sprintf("%d pending", len(m.pending))))
	if m.guarded != nil {
		line = append(line, cli.Red(fmt.Sprintf("  %s denied: a call by %s touched approvald itself", m.guarded.GetId(), view.Requester(m.guarded))))
	}
	if len(m.notices) > 0 && m.current != nil {
		line = append(line, cli.Yellow("  Notice "+view.Notice(m.notices[len(m.notices)-1])))
	}
	return line
}

func (m *model) list(columns, height int, now time.Time) []cli.Line {
	first := max(0, min(m.row-height/2, len(m.pending)-height))
	var cells [][]cli.Span
	for _, approval := range m.pending[first:min(first+height, len(m.pending))] {
		marker, summary := cli.Plain(" "), cli.Plain(view.Waiting(approval))
		if approval.GetId() == m.current.GetId() {
			marker, summary = cli.Bold("▸"), cli.Bold(view.Waiting(approval))
		}
		left := fmt.Sprintf("%6s", view.Left(approval, now.Add(m.skew)))
		cells = append(cells, []cli.Span{marker, cli.Cyan(approval.GetId()), cli.Plain(left), cli.Plain(view.Requester(approval)), summary})
	}
	return padded(cli.Align(cells, columns), height)
}

// body returns the visible part of the request on show, and says which part that is.
func (m *model) body(columns int) (lines []cli.Line, position string) {
	if m.current == nil {
		if !m.live {
			return nil, ""
		}
		lines = []cli.Line{nil, {cli.Plain("  Nothing is pending. Requests appear here as they come.")}, nil}
		sheet := view.Sheet{Columns: columns}
		for _, notice := range slices.Backward(m.notices) {
			sheet.Text(notice.GetCreateTime().AsTime().Local().Format(time.TimeOnly), "Notice "+view.Notice(notice))
		}
		lines = append(lines, sheet.Lines...)
		return lines[:min(len(lines), m.page)], ""
	}
	if m.sheet.Columns != columns {
		m.sheet = view.Sheet{Columns: columns}
		m.sheet.Request(m.current)
	}
	total := len(m.sheet.Lines)
	if m.note != nil && m.note.question != nil && !m.note.void {
		m.scroll = total // the answer's line must not cover the last choice
	}
	m.scroll = max(0, min(m.scroll, total-m.page))
	end := min(m.scroll+m.page, total)
	m.readAll = m.readAll || end == total
	if total > m.page {
		position = fmt.Sprintf("lines %d-%d of %d · space/b page · ↑↓ line · g/G ends", m.scroll+1, end, total)
	}
	return m.sheet.Lines[m.scroll:end], position
}

func (m *model) footer(columns int, now time.Time) []cli.Line {
	steady := m.live && !m.sending && !now.Before(m.steadyFrom)
	switch {
	case m.note != nil && m.note.void:
		return append([]cli.Line{m.message}, hints(columns, hint{"esc", "back", true})...)
	case m.note != nil:
		prompt, does, confirms := "Note: ", "deny", "deny with this note"
		if m.note.question != nil {
			prompt, does, confirms = "Answer ("+view.Takes(m.note.question)+"): ", "answer", "send this answer"
		}
		typed := cli.Line{cli.Bold(prompt), cli.Writing(string(m.note.text)), cli.Inverse(" ")}.Wrap(columns)
		next := hint{"enter", does, m.live && !m.sending}
		if m.note.ended {
			next = hint{m.note.confirmKey(), confirms, steady}
		} else if m.note.hasty {
			next.does = "done"
		}
		return slices.Concat([]cli.Line{m.message}, typed[max(0, len(typed)-3):], hints(columns, next, hint{"esc", "back", true}))
	case m.always != nil:
		offer := m.current.GetPresentation().GetGrantOffer()
		sessions := "this session"
		if m.always.session {
			sessions = "any session"
		}
		keys := []hint{{"y", "allow always", steady && m.always.summary != ""}, {"esc", "back", true}}
		keys = append(keys, hint{"t", "time limit", offer != nil}, hint{"s", sessions, offer.GetSession()},
			hint{"w", "what to allow", len(m.always.reaches) > 1})
		covers := cli.Line{cli.Yellow(cmp.Or(m.always.summary, "…"))}.Wrap(columns)
		return slices.Concat(covers, []cli.Line{m.message}, hints(columns, keys...))
	}
	steady = steady && m.current != nil
	offers := func(decision approvaldv1.Decision) bool {
		return steady && m.readAll && !m.current.GetStepUp() && view.Offers(m.current, decision)
	}
	allow := "allow"
	if chattext.TakesVotes(m.current) {
		allow = "vote"
	}
	if words.NeedsAnswer(m.current.GetPresentation()) {
		allow = "answer…"
	}
	return append([]cli.Line{m.message}, hints(columns,
		hint{"a", allow, offers(approvaldv1.Decision_DECISION_ALLOW_ONCE)},
		hint{"A", "always…", offers(approvaldv1.Decision_DECISION_ALLOW_ALWAYS)},
		hint{"d", "deny", steady},
		hint{"n", "deny with a note", steady},
		hint{"j/k", "next/back", len(m.pending) > 1},
		hint{"q", "quit", true})...)
}

type hint struct {
	key, does string
	usable    bool
}

// hints puts brackets round the keys that would work now, which shows without colour too.
func hints(columns int, keys ...hint) []cli.Line {
	lines := []cli.Line{nil}
	for _, h := range keys {
		text := cli.Line{cli.Dim(" " + h.key + "  " + h.does + " ")}
		if h.usable {
			text = cli.Line{cli.Bold("[" + h.key + "]"), cli.Plain(" " + h.does + " ")}
		}
		if lines[len(lines)-1].Width()+text.Width() > columns {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], text...)
	}
	return lines
}
