package telegram

import (
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
)

// rowLength is as many labels as a narrow phone shows without cutting them.
const rowLength = 2

// layOut returns the keyboard, and the links that cannot be buttons. The everyday answers share the first row.
// Allow always, which is the hardest to take back, sits below them, uncoloured. A question's choices come first, a row each.
func layOut(buttons []channel.Button, how look) (rows [][]models.InlineKeyboardButton, links []channel.Button) {
	var answers, others []models.InlineKeyboardButton
	for _, button := range buttons {
		key := models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Data}
		switch {
		case button.Marker != "":
			rows = append(rows, []models.InlineKeyboardButton{key})
			continue
		case button.Decision == approvaldv1.Decision_DECISION_ALLOW_ONCE:
			key.Style = "success"
		case button.Decision == approvaldv1.Decision_DECISION_DENY:
			key.Style = "danger"
		case button.URL == "":
		case how.plain || !acceptedAsLink(button.URL):
			links = append(links, button)
			continue
		case button.Action == channel.ActionWebApp && !how.group && strings.HasPrefix(button.URL, "https://"):
			key.WebApp = &models.WebAppInfo{URL: button.URL}
		default:
			key.URL = button.URL
		}
		if key.Style != "" {
			answers = append(answers, key)
		} else {
			others = append(others, key)
		}
	}
	return slices.AppendSeq(slices.AppendSeq(rows, slices.Chunk(answers, rowLength)), slices.Chunk(others, rowLength)), links
}

// acceptedAsLink is false for hosts such as localhost, which Telegram refuses for having no dot.
func acceptedAsLink(link string) bool {
	parsed, ok := parseHTTPURL(link)
	return ok && strings.ContainsAny(parsed.Hostname(), ".:")
}

// callbacksOf returns the data of a message's callback buttons.
func callbacksOf(message *models.Message) (data []string) {
	if message.ReplyMarkup == nil {
		return nil
	}
	for _, key := range slices.Concat(message.ReplyMarkup.InlineKeyboard...) {
		if key.CallbackData != "" {
			data = append(data, key.CallbackData)
		}
	}
	return data
}
