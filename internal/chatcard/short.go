package chatcard

import (
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// A short form has so many characters of other people's text in all, and so many lines of each part.
const (
	shortText  = 800
	shortLines = 5
)

// ExplainsAllow reports whether the part with that label is about a button that a cut card has lost.
func (f Format) ExplainsAllow(label string) bool {
	return label == f.Say(chattext.AllowAlways) || label == f.Say(chattext.HowToAnswer) || label == f.Say(chattext.OrSend)
}

// shortForm returns the card to send if the whole one is too long, or nil if there is nothing to cut.
func (f Format) shortForm(card *pb.Card) *pb.Card {
	short := &pb.Card{Title: card.GetTitle(), Summary: card.GetSummary()}
	cut := false
	for _, part := range card.GetParts() {
		text := part.GetText()
		if f.ExplainsAllow(part.GetLabel()) {
			continue
		}
		if !isProse(part) && part.GetLabel() != f.Say(chattext.ID) {
			text = chattext.Cut(text, shortText/len(card.GetParts()))
			if lines := strings.Split(text, "\n"); len(lines) > shortLines {
				text = strings.Join(lines[:shortLines], "\n") + "…"
			}
		}
		cut = cut || text != part.GetText()
		short.Parts = append(short.Parts, &pb.CardPart{Label: part.GetLabel(), Text: text, Style: part.GetStyle()})
	}
	if !cut {
		return nil
	}
	warning := chattext.Shortened
	if slices.ContainsFunc(card.GetButtons(), decides) {
		warning = chattext.Incomplete
	}
	if text := f.Say(warning); !slices.ContainsFunc(short.GetParts(), func(part *pb.CardPart) bool { return isProse(part) && part.GetText() == text }) {
		short.Parts = append(short.Parts, Prose("", text))
	}
	short.Buttons = slices.DeleteFunc(slices.Clone(card.GetButtons()), func(button *pb.CardButton) bool {
		return decides(button) && button.GetApproval().GetDecision() != pb.Decision_DECISION_DENY
	})
	short.FallbackText = PlainText(short)
	return short
}
