package gateway

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/approvald/approvald/internal/risk"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// OpenClaw's own apps each show a few fields only, so what a reviewer must know is moved into those.
const (
	clientIPhone  = "openclaw-ios"
	clientAndroid = "openclaw-android"
	clientMac     = "openclaw-macos"
)

const (
	maxDescriptionLength = 512
	// minDescriptionLength is what long arguments leave to the requester's own description.
	minDescriptionLength = 128
	cutNotice            = "CUT SHORT: read all of it on the approval page before you allow it.\n\n"
)

// fitApp adapts a snapshot to the app on this socket.
func (s *socket) fitApp(view *snapshot, p *approvaldv1.Presentation) {
	exec, _ := view.Presentation.(*execPresentation)
	plugin, _ := view.Presentation.(*pluginPresentation)
	switch s.params.GetClient().GetId() {
	case clientIPhone:
		if plugin != nil {
			plugin.Description = describeWithDetail(p.GetPlugin())
		}
	case clientAndroid:
		// It shows none of these, and some of its versions refuse an approval that has one.
		view.Source, view.Resolver = snapshotSource{}, snapshotAuthority{}
		if exec != nil {
			exec.Scope = nil
		}
		if plugin != nil {
			plugin.Scope = nil
		}
	}
}

// requestedEvent gives the Mac, which shows no warning, the arguments that really run in place of a text that differs.
func (s *socket) requestedEvent(approval *approvaldv1.Approval) *legacyEntry {
	entry, argv := entryOf(approval), approval.GetPresentation().GetExec().GetArgv()
	if request, ok := entry.Request.(*execRequest); ok && len(argv) > 0 && s.params.GetClient().GetId() == clientMac {
		request.Command, request.CommandPreview = bracketed(argv), ""
	}
	return entry
}

func bracketed(argv []string) string { return "[" + strings.Join(argv, "] [") + "]" }

// descriptionOf is never empty, which gateway clients would refuse.
func descriptionOf(plugin *approvaldv1.PluginPresentation) string {
	return cmp.Or(plugin.GetDescription(), plugin.GetTitle())
}

// describeWithDetail adds the arguments and the detail, which the iPhone never shows, to the description.
func describeWithDetail(plugin *approvaldv1.PluginPresentation) string {
	description := descriptionOf(plugin)
	detail := strings.TrimSpace(unindented(plugin.GetArguments()) + "\n\n" + plugin.GetDetail())
	if detail == "" {
		return description
	}
	detail = "\n\n" + detail
	if utf8.RuneCountInString(description+detail) <= maxDescriptionLength {
		return description + detail
	}
	// The notice comes first, where the requester's text can neither precede it nor push it off the screen.
	room := maxDescriptionLength - len(cutNotice)
	description = cut(description, max(minDescriptionLength, room-utf8.RuneCountInString(detail)))
	return cutNotice + cut(description+detail, room)
}

// unindented puts indented JSON on one line.
func unindented(text string) string {
	var line strings.Builder
	for part := range strings.Lines(text) {
		line.WriteString(strings.Trim(part, " \n"))
	}
	return line.String()
}

// warningText is a phone's only warning: approvald's findings, and then the requester's words, marked as such.
func warningText(approval *approvaldv1.Approval) *string {
	p := approval.GetPresentation()
	exec := p.GetExec()
	var lines []string
	if named := risk.Summaries(approval.GetRiskDescriptions(), "en"); len(named) > 0 {
		lines = append(lines, "Flagged by approvald: "+strings.Join(named, "; ")+".")
	}
	if argv := exec.GetArgv(); len(argv) > 0 {
		lines = append(lines, "The arguments that run are: "+bracketed(argv))
	}
	lines = append(lines, attachmentLines(p)...)
	if len(lines) == 0 && isFromRuntime(p) {
		return wire.OrNull(exec.GetWarning())
	}
	// On one line, so that no part of it can pass for a line of approvald's.
	if said := strings.Join(strings.Fields(exec.GetWarning()), " "); said != "" {
		lines = append(lines, "The requester says: “"+said+"”")
	}
	return wire.OrNull(strings.Join(lines, "\n"))
}

// isFromRuntime reports whether a gateway client asked with its exec policy, as exec.approval.request does.
// The protocol has such a client's warningText reach reviewers unchanged. A token's holder is never one.
func isFromRuntime(p *approvaldv1.Presentation) bool {
	return p.GetExec().GetPolicy() != nil && words.Unmarked(p.GetRequesterName()) != p.GetRequesterName()
}
