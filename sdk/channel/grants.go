package channel

import (
	"context"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// A page of grants fits QQ's message and keyboard, the smallest of the platforms.
const (
	grantsPerPage  = 5
	maxGrantLength = 400
)

// grants handles "/grants", "/grants older TOKEN" and "/grants revoke ID".
func (in inbox) grants(ctx context.Context, message Message, arguments string) []Part {
	switch words := strings.Fields(strings.ToLower(arguments)); {
	case len(words) == 0, len(words) == 1 && words[0] == "list":
		return in.listGrants(ctx, message, "")
	case len(words) == 2 && words[0] == "older":
		return in.listGrants(ctx, message, words[1])
	case len(words) == 2 && (words[0] == "revoke" || words[0] == "撤销"):
		return []Part{in.revokeGrant(ctx, message.SenderID, words[1]).part()}
	}
	return in.prose(chattext.GrantsUsage)
}

// listGrants always answers in private: who may see a grant differs from grant to grant.
func (in inbox) listGrants(ctx context.Context, message Message, pageToken string) []Part {
	page, err := in.client.Grants().ListGrants(ctx, &approvaldv1.ListGrantsRequest{
		SenderId: message.SenderID, PageSize: grantsPerPage, PageToken: pageToken,
	})
	if err != nil {
		return []Part{in.explain(err, message.SenderID, chattext.GrantNotFound).part()}
	}
	card := in.worker.grantsCard(page)
	if !message.Chat.Shared {
		in.replyWith(message.Chat, message.Event, card, nil)
		return nil
	}
	in.replyWith(Chat{ID: message.SenderID}, nil, card, nil)
	return in.prose(chattext.GrantsPrivate)
}

func (w Worker) grantsCard(page *approvaldv1.ListGrantsResponse) Card {
	card, language := w.NewCard(nil), string(w.Language)
	if len(page.GetGrants()) == 0 {
		return card.with(Part{Text: card.say(chattext.NoGrants), Style: Prose})
	}
	card.Title = card.say(chattext.GrantsTitle)
	addButton := func(label, command string) {
		card.Buttons = append(card.Buttons, Button{Label: label, ShortLabel: label, Action: ActionCommand, Command: command, Data: commandPrefix + command})
	}
	for i, grant := range page.GetGrants() {
		revoke := "/grants revoke " + grant.GetId()
		card = card.with(Part{Label: fmt.Sprintf("#%d", i+1), Text: chattext.Cut(chattext.Covers(grant, language), maxGrantLength), Style: Literal})
		card = card.with(Part{Text: chattext.GrantUses.Fill(language, grant.GetUseCount(), revoke), Style: Prose})
		addButton(chattext.RevokeNumber.Fill(language, i+1), revoke)
	}
	if token := page.GetNextPageToken(); token != "" {
		older := "/grants older " + token
		card = card.with(Part{Text: chattext.OlderGrants.Fill(language, older), Style: Prose})
		addButton(card.say(chattext.Older), older)
	}
	return card
}

// revokeGrant names the grant by its id alone, so the answer is fit for a group.
func (in inbox) revokeGrant(ctx context.Context, senderID, id string) Answer {
	resp, err := in.client.Grants().RevokeGrant(ctx, &approvaldv1.RevokeGrantRequest{Id: id, SenderId: senderID})
	if err != nil {
		return in.explain(err, senderID, chattext.GrantNotFound)
	}
	if !resp.GetApplied() {
		return in.answer(Handled, chattext.GrantWasOver, id)
	}
	in.log.Info("grant revoked", zap.String("sender", senderID), zap.String("grant", id))
	return in.answer(Handled, chattext.GrantRevoked, id)
}
