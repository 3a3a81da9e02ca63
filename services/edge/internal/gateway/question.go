package gateway

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	maxTitleLength = 80
	denyOnlyNotice = "To answer, open the approval page. Here you can only deny.\n\n"
)

// withoutQuestion returns a question as a plugin approval, since the protocol's list of kinds is closed, and any other
// approval as it is. The protocol cannot carry an answer, so a question that needs one offers only deny.
func withoutQuestion(approval *approvaldv1.Approval) *approvaldv1.Approval {
	question := approval.GetPresentation().GetQuestion()
	if question == nil {
		return approval
	}
	approval = proto.CloneOf(approval)
	shown, description := approval.GetPresentation(), question.GetTitle()
	if words.NeedsAnswer(shown) {
		description = denyOnlyNotice + description
		if approval.GetStatus() != approvaldv1.Status_STATUS_ALLOWED {
			shown.Decisions = []approvaldv1.Decision{deny}
		}
	}
	detail := []string{question.GetLink()}
	for _, choice := range question.GetChoices() {
		detail = append(detail, "- "+choice.GetLabel())
	}
	detail = append(append(detail, attachmentLines(shown)...), question.GetDetail())
	for _, file := range shown.GetAttachments() {
		detail = append(detail, file.GetPreview())
	}
	approval.Kind = kindPlugin
	shown.Kind = &approvaldv1.Presentation_Plugin{Plugin: &approvaldv1.PluginPresentation{
		Title: chattext.Cut(question.GetTitle(), maxTitleLength), Description: cut(description, maxDescriptionLength),
		Detail: strings.TrimSpace(strings.Join(detail, "\n")), Severity: approvaldv1.Severity_SEVERITY_INFO,
	}}
	return approval
}

// attachmentLines names the files that an allow is bound to, for which the protocol has no field.
func attachmentLines(shown *approvaldv1.Presentation) (lines []string) {
	for _, file := range shown.GetAttachments() {
		lines = append(lines, fmt.Sprintf("Bound to the file %s (%d bytes, SHA-256 %s); see the approval page.", file.GetName(), file.GetSize(), file.GetSha256()))
	}
	return lines
}
