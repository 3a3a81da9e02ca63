package sdk

import (
	"context"
	"strings"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Question describes asking a person to pick one of the choices or, with none, to say yes or no.
// Set more on its GetQuestion(). After Ask, the answer is the approval's GetOutcome().GetAnswer().
func Question(title string, choices ...string) *approvaldv1.Action {
	question := &approvaldv1.QuestionAction{Title: title}
	for _, label := range choices {
		question.Choices = append(question.Choices, &approvaldv1.Choice{Label: label})
	}
	return &approvaldv1.Action{Kind: &approvaldv1.Action_Question{Question: question}}
}

// Notify tells the reviewers of the caller's route something that needs no answer. It tries once.
func (c *Client) Notify(ctx context.Context, req *approvaldv1.NotifyRequest) (*approvaldv1.NotifyResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return c.Approvals().Notify(ctx, req)
}

// ReadAttachment returns the whole sanitized text of an approval's attachment. The index counts from 0.
func (c *Client) ReadAttachment(ctx context.Context, id string, index int) (string, error) {
	var text strings.Builder
	req := &approvaldv1.ReadAttachmentRequest{Id: id, Index: uint32(index)}
	for {
		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		piece, err := c.Approvals().ReadAttachment(callCtx, req)
		cancel()
		if err != nil {
			return "", err
		}
		text.WriteString(piece.GetText())
		if piece.GetNextOffset() == 0 {
			return text.String(), nil
		}
		req.Offset = piece.GetNextOffset()
	}
}
