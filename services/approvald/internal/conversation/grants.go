package conversation

import (
	"fmt"
	"strings"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// A page of grants fits QQ's message and keyboard, the smallest of the platforms.
const (
	grantsPerPage  = 5
	maxGrantLength = 400
)

// grants handles "/grants", "/grants older TOKEN" and "/grants revoke ID".
func (t *turn) grants(arguments string) {
	switch words := strings.Fields(strings.ToLower(arguments)); {
	case len(words) == 0, len(words) == 1 && words[0] == "list":
		t.listGrants("")
	case len(words) == 2 && words[0] == "older":
		t.listGrants(words[1])
	case len(words) == 2 && (words[0] == "revoke" || words[0] == "撤销"):
		t.reply(t.revokeGrant(words[1]).part())
	default:
		t.tell(chattext.GrantsUsage)
	}
}

// listGrants always answers in private: who may see a grant differs from grant to grant.
func (t *turn) listGrants(pageToken string) {
	page, err := t.approvals.Grants.List(t.ctx, t.caller, t.approvals.Config(),
		&pb.ListGrantsRequest{SenderId: t.senderID, PageSize: grantsPerPage, PageToken: pageToken})
	if err != nil {
		t.reply(t.explain(err, chattext.GrantNotFound).part())
		return
	}
	t.post(t.privateChat(), t.grantsCard(page))
	if t.chat.GetShared() {
		t.tell(chattext.GrantsPrivate)
	}
}

func (t *turn) grantsCard(page *pb.ListGrantsResponse) *pb.Card {
	if len(page.GetGrants()) == 0 {
		return &pb.Card{Parts: []*pb.CardPart{chatcard.Prose("", t.Say(chattext.NoGrants))}}
	}
	card := &pb.Card{Title: t.Say(chattext.GrantsTitle)}
	for i, grant := range page.GetGrants() {
		revoke := t.CommandButton(t.Say(chattext.RevokeNumber, i+1), "/grants revoke "+grant.GetId())
		card.Buttons = append(card.Buttons, revoke)
		card.Parts = append(card.Parts,
			chatcard.Literal(fmt.Sprintf("#%d", i+1), chattext.Cut(chattext.Covers(grant, t.Language), maxGrantLength)),
			chatcard.Prose("", t.Say(chattext.GrantUses, grant.GetUseCount(), revoke.GetCommand())))
	}
	if token := page.GetNextPageToken(); token != "" {
		older := t.CommandButton(t.Say(chattext.Older), "/grants older "+token)
		card.Buttons = append(card.Buttons, older)
		card.Parts = append(card.Parts, chatcard.Prose("", t.Say(chattext.OlderGrants, older.GetCommand())))
	}
	return card
}

// revokeGrant names the grant by its id alone, so the answer is fit for a group.
func (t *turn) revokeGrant(id string) answer {
	resp, err := t.approvals.Grants.Revoke(t.caller, t.approvals.Config(), &pb.RevokeGrantRequest{Id: id, SenderId: t.senderID})
	if err != nil {
		return t.explain(err, chattext.GrantNotFound)
	}
	if !resp.GetApplied() {
		return t.answer(handled, chattext.GrantWasOver, id)
	}
	return t.answer(handled, chattext.GrantRevoked, id)
}
