package action

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	maxAttachments = 16
	// previewBytes is shared among a request's attachments. It keeps lists, replays and pending records small.
	previewBytes = 32 << 10
)

// readAttachments gives each attachment its digest and size.
func (a *Action) readAttachments(l *limits, raw []*pb.Attachment) {
	if len(raw) > 0 && a.question == nil && (a.exec == nil || a.exec.Host == hostNode) {
		l.fail(fault.Invalid("attachments are for questions, and for commands that do not run on a node"))
	}
	l.size("attachments", len(raw), maxAttachments, "files")
	total := 0
	for _, file := range raw {
		total += len(file.GetContent())
		l.required("an attachment's name", file.GetName(), maxLabelBytes)
	}
	l.size("attachments", total, settings.MaxAttachmentBytes, "bytes")
	if l.err != nil {
		return
	}
	for _, file := range raw {
		read := &pb.Attachment{Name: file.Name, Content: file.Content, Sha256: strings.ToLower(file.Sha256), Size: file.Size, Script: file.Script}
		if len(file.Content) > 0 || file.Sha256 == "" && file.Size == 0 {
			sum := sha256.Sum256(file.Content)
			read.Sha256, read.Size = hex.EncodeToString(sum[:]), uint64(len(file.Content))
		}
		switch {
		case !isSHA256(read.Sha256):
			l.fail(fault.Invalid("an attachment needs its content, or its SHA-256 in hex"))
		case file.Sha256 != "" && !strings.EqualFold(file.Sha256, read.Sha256):
			l.fail(fault.Invalid("an attachment's sha256 is not that of its content"))
		case slices.ContainsFunc(a.attachments, func(other *pb.Attachment) bool { return other.Name == file.Name }):
			l.fail(fault.Invalid("two attachments are named %q", sanitize.Line(file.Name)))
		}
		a.attachments = append(a.attachments, read)
	}
}

func isSHA256(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

// withAttachments adds the files' digests to a digest's purpose, where no argument can pass for one.
// They go in the order of their names, so that files may be given in any order but cannot swap their contents.
func (a *Action) withAttachments(purpose string) string {
	parts := []string{purpose}
	for _, file := range slices.SortedFunc(slices.Values(a.attachments), func(x, y *pb.Attachment) int { return strings.Compare(x.Name, y.Name) }) {
		parts = append(parts, file.Sha256)
	}
	return strings.Join(parts, " ")
}

// presentAttachments also returns, by position, each sanitized text that is longer than its preview.
func (a *Action) presentAttachments() (shown []*pb.AttachmentPresentation, long map[int]string) {
	long = map[int]string{}
	for i, file := range a.attachments {
		text := readableText(file.Content)
		// A copy, or the pending record would keep the whole text in memory.
		preview := strings.Clone(Piece(text, previewBytes/len(a.attachments)))
		shown = append(shown, &pb.AttachmentPresentation{
			Name: sanitize.Line(file.Name), Size: file.Size, Sha256: file.Sha256, Script: file.Script,
			Text: text != "", Preview: preview, Truncated: len(preview) < len(text),
		})
		if len(preview) < len(text) {
			long[i] = text
		}
	}
	return shown, long
}

// readableText returns a file's sanitized text, or "" if it is binary.
func readableText(content []byte) string {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || !utf8.Valid(decoded) || bytes.IndexByte(decoded, 0) >= 0 {
		return ""
	}
	// Only a file that is mostly control characters grows this much by escaping.
	if text := sanitize.Prose(string(decoded)); len(text) <= 3*len(decoded)+previewBytes {
		return text
	}
	return ""
}

// Piece returns the start of a text, in at most limit bytes and in whole characters.
func Piece(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// AttachmentMismatch names a difference between the action's files and the approved ones, or returns nil.
// It only explains; the binding decides.
func (a *Action) AttachmentMismatch(approved []*pb.AttachmentPresentation) error {
	const nextStep = "Do not act on it. Attach the very files that were approved, or ask again."
	for _, want := range approved {
		if !slices.ContainsFunc(a.attachments, func(file *pb.Attachment) bool { return file.Sha256 == want.Sha256 }) {
			return fault.New(fault.BindingMismatch, want.Name+" has changed since it was approved, or is missing", nextStep)
		}
	}
	if len(a.attachments) != len(approved) {
		return fault.New(fault.BindingMismatch, fmt.Sprintf("the allow is for %d attached files, not %d", len(approved), len(a.attachments)), nextStep)
	}
	return nil
}

// forRepeats returns what a repeat of a request must match: digests stand for contents, and the context may differ.
func (a *Action) forRepeats(raw *pb.Action) *pb.Action {
	action := &pb.Action{Kind: raw.Kind, AgentId: raw.AgentId, SessionKey: raw.SessionKey, Workspace: raw.Workspace}
	if a.plugin != nil {
		action.Kind = &pb.Action_Plugin{Plugin: a.plugin}
	}
	if a.question != nil {
		action.Workspace = nil // a job that is run again may be in another directory
	}
	for _, file := range a.attachments {
		action.Attachments = append(action.Attachments, &pb.Attachment{Name: file.Name, Sha256: file.Sha256})
	}
	return action
}
