// Package cards words approvals as portable chat messages.
package cards

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Full returns the card that asks for an answer or, once there is an outcome, the one that replaces it.
func Full(approval *pb.Approval, ref, language string) *pb.Card {
	b := begin(approval, ref, language)
	b.request(approval.GetPresentation())
	b.people()
	if approval.GetStatus() != pb.Status_STATUS_PENDING {
		b.outcome()
		return b.finish()
	}
	b.prose(chattext.Expires, chattext.Time(approval.GetExpireTime()))
	b.literal(chattext.ID, approval.GetId())
	b.literal(chattext.Replaces, approval.GetPredecessorId())
	if approval.GetPresentation().GetIgnoresAllowNote() {
		b.prose(chattext.Note, chattext.NoteOnlyWithDenial.In(language))
	}
	b.answers()
	return b.finish()
}

// Outcome returns the message that follows a card which could not be replaced.
func Outcome(approval *pb.Approval, ref, language string) *pb.Card {
	b := begin(approval, ref, language)
	b.headline()
	// No card came before a rule's verdict.
	if approval.GetOutcome().GetReason() == pb.Reason_REASON_RULE {
		shown := approval.GetPresentation()
		b.literal(chattext.Directory, cmp.Or(shown.GetExec().GetCwd(), shown.GetPlugin().GetCwd()))
		b.literal(chattext.Requester, shown.GetRequesterName())
	}
	b.outcome()
	return b.finish()
}

// Reminder returns the message that points back to an unanswered card. It has no buttons to go stale.
func Reminder(approval *pb.Approval, ref, language string) *pb.Card {
	b := begin(approval, ref, language)
	b.card.Title = chattext.StillWaiting.In(language)
	b.headline()
	b.literal(chattext.Votes, b.card.GetProgress())
	b.prose(chattext.Expires, chattext.Time(approval.GetExpireTime()))
	b.literal(chattext.ID, approval.GetId())
	b.prose(chattext.Phrase{}, chattext.SeePending.In(language))
	return b.finish()
}

type builder struct {
	card     *pb.Card
	language string
}

func begin(approval *pb.Approval, ref, language string) builder {
	shown := proto.CloneOf(approval)
	shown.Source = nil
	if resolver := shown.GetOutcome().GetResolver(); resolver != nil {
		resolver.Id = ""
	}
	return builder{language: language, card: &pb.Card{
		Progress: progress(shown, language),
		Approval: shown, ResolutionRef: ref,
		Title: chattext.Title(shown).In(language), Summary: chattext.Summary(shown, language),
	}}
}

func (b builder) add(label chattext.Phrase, text string, style pb.CardPartStyle) {
	if text != "" {
		b.card.Parts = append(b.card.Parts, &pb.CardPart{Label: label.In(b.language), Text: text, Style: style})
	}
}

func (b builder) prose(label chattext.Phrase, text string) {
	b.add(label, text, pb.CardPartStyle_CARD_PART_STYLE_PROSE)
}

func (b builder) block(label chattext.Phrase, text string) {
	b.add(label, text, pb.CardPartStyle_CARD_PART_STYLE_BLOCK)
}

// literal sets text apart if it has line breaks, with which it could imitate the card's own lines.
func (b builder) literal(label chattext.Phrase, text string) {
	if strings.Contains(text, "\n") {
		b.block(label, text)
		return
	}
	b.add(label, text, pb.CardPartStyle_CARD_PART_STYLE_LITERAL)
}

func (b builder) outcome() {
	approval := b.card.GetApproval()
	b.literal(chattext.Answer, words.Answer(approval.GetOutcome().GetAnswer(), "\n"))
	b.literal(chattext.AnsweredBy, chattext.Resolver(approval))
	b.prose(chattext.SettledAt, chattext.Time(approval.GetOutcome().GetResolveTime()))
	b.literal(chattext.Rule, approval.GetOutcome().GetRule())
	b.literal(chattext.Grants, strings.Join(approval.GetOutcome().GetGrantIds(), ", "))
	label := chattext.Note
	if approval.GetOutcome().GetReason() == pb.Reason_REASON_RULE {
		label = chattext.Reason
	}
	b.literal(label, approval.GetOutcome().GetNote())
	if approval.GetOutcome().GetRule() == words.SelfGuard {
		b.prose(chattext.Phrase{}, chattext.GuardAdvice.In(b.language))
	}
	if chattext.NoteIgnored(approval) {
		b.prose(chattext.Phrase{}, chattext.NoteNotPassedOn.In(b.language))
	}
	b.literal(chattext.ID, approval.GetId())
	b.literal(chattext.AskedAgainAs, approval.GetSuccessor().GetId())
	b.prose(chattext.Open, approval.GetSuccessor().GetUrl())
}

func (b builder) answers() {
	approval := b.card.GetApproval()
	offered := approval.GetPresentation().GetDecisions()
	incomplete := chattext.ShowsOnlyStart(approval.GetPresentation())
	if incomplete {
		b.prose(chattext.Phrase{}, chattext.Incomplete.In(b.language))
	}
	open := chattext.Open
	if approval.GetStepUp() {
		b.prose(chattext.Phrase{}, chattext.NeedsPasskey.In(b.language))
		open = chattext.OpenToAllow
	}
	// A worker that can send an answer adds the buttons for it.
	if incomplete || approval.GetStepUp() || words.NeedsAnswer(approval.GetPresentation()) {
		offered = []pb.Decision{pb.Decision_DECISION_DENY}
	}
	once, onceShort := chattext.AllowOnce, chattext.AllowOnce
	if chattext.TakesVotes(approval) {
		once, onceShort = chattext.VoteToAllow, chattext.VoteShort
	}
	for _, answer := range []struct {
		decision     pb.Decision
		label, short chattext.Phrase
	}{
		{pb.Decision_DECISION_ALLOW_ONCE, once, onceShort},
		{pb.Decision_DECISION_ALLOW_ALWAYS, chattext.AllowAlways, chattext.AllowAlwaysShort},
		{pb.Decision_DECISION_DENY, chattext.Deny, chattext.Deny},
	} {
		if slices.Contains(offered, answer.decision) {
			b.card.Buttons = append(b.card.Buttons, &pb.CardButton{
				Label: answer.label.In(b.language), ShortLabel: answer.short.In(b.language),
				Action: &pb.CardButton_Approval{Approval: &pb.ApprovalAction{
					Id: approval.GetId(), Kind: approval.GetKind(), Decision: answer.decision,
					TypedCommand: "/approve " + approval.GetId() + " " + words.Of(answer.decision),
				}},
			})
		}
	}
	if slices.Contains(offered, pb.Decision_DECISION_ALLOW_ALWAYS) {
		meaning := chattext.RequesterRemembers
		if approval.GetPresentation().GetGrantOffer() != nil {
			meaning = chattext.ExactGrant
		}
		b.prose(chattext.AllowAlways, meaning.In(b.language))
	}
	if link := approval.GetUrl(); link != "" {
		b.card.Buttons = append(b.card.Buttons, &pb.CardButton{
			Label: open.In(b.language), ShortLabel: chattext.Open.In(b.language), Action: &pb.CardButton_Url{Url: link},
		})
	}
}

func (b builder) finish() *pb.Card {
	b.card.FallbackText = chatcard.PlainText(b.card)
	return b.card
}
