package telegram

import (
	"regexp"
	"slices"

	"github.com/approvald/approvald/sdk/channel"
)

// ownCommand is one of the bot's commands in running text, and what is before it.
var ownCommand = regexp.MustCompile(`(?:^|[^\w/])/(?:approve|answer|deny|pending|grants|invite|id|help)\b`)

// addressed adds the bot's name to the commands in a text. In a group, a bot in privacy mode is sure to get only those.
func (a *account) addressed(text string) string {
	return ownCommand.ReplaceAllString(text, "${0}@"+a.username)
}

// withAddressedCommands changes only approvald's own words.
func (a *account) withAddressedCommands(card channel.Card) channel.Card {
	card.Parts = slices.Clone(card.Parts)
	for i, part := range card.Parts {
		if part.Style == channel.Prose {
			card.Parts[i].Text = a.addressed(part.Text)
		}
	}
	card.Buttons = slices.Clone(card.Buttons)
	for i, button := range card.Buttons {
		if at := ownCommand.FindStringIndex(button.Command); at != nil && at[0] == 0 {
			card.Buttons[i].Command = a.addressed(button.Command[:at[1]]) + button.Command[at[1]:]
		}
	}
	return card
}
