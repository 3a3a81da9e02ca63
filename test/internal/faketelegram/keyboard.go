package faketelegram

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const (
	maxCallbackBytes = 64
	maxRowButtons    = 12
	maxButtons       = 300
)

// Button is one button of an inline keyboard.
type Button struct {
	Text   string  `json:"text"`
	Style  string  `json:"style,omitempty"`
	Data   string  `json:"callback_data,omitempty"`
	URL    string  `json:"url,omitempty"`
	WebApp *WebApp `json:"web_app,omitempty"`
}

// WebApp is the target of a Mini App button.
type WebApp struct {
	URL string `json:"url"`
}

func parseKeyboard(req *request, chat *Chat) ([][]Button, *apiError) {
	raw, given := req.params["reply_markup"]
	if !given {
		return nil, nil
	}
	var markup map[string]json.RawMessage
	if json.Unmarshal([]byte(raw), &markup) != nil || markup == nil {
		return nil, badRequest("object expected as reply markup")
	}
	var rows, kept [][]Button
	if inline, given := markup["inline_keyboard"]; given && (json.Unmarshal(inline, &rows) != nil || rows == nil) {
		return nil, badRequest(`field "inline_keyboard" must be of type Array`)
	}
	room := maxButtons
	for _, row := range rows {
		for _, button := range row {
			if failure := button.check(chat); failure != nil {
				return nil, failure
			}
		}
		row = row[:min(len(row), maxRowButtons, room)]
		if len(row) > 0 {
			kept, room = append(kept, row), room-len(row)
		}
	}
	return kept, nil
}

func (b Button) check(chat *Chat) *apiError {
	switch {
	case b.Text == "":
		return badRequest("inline keyboard button text must be non-empty")
	case b.Style != "" && !slices.Contains([]string{"success", "danger", "primary"}, b.Style):
		return badRequest("can't parse inline keyboard button: invalid button style specified")
	case b.URL != "":
		if problem := linkProblem(b.URL); problem != "" {
			return badRequest("inline keyboard button URL '%s' is invalid: %s", b.URL, problem)
		}
	case b.WebApp != nil:
		problem := linkProblem(b.WebApp.URL)
		if problem == "" && !strings.HasPrefix(b.WebApp.URL, "https://") {
			problem = "Only HTTPS links are allowed"
		}
		if problem != "" {
			return badRequest("inline keyboard button Web App URL '%s' is invalid: %s", b.WebApp.URL, problem)
		}
		if chat.ID < 0 {
			return badRequest("BUTTON_TYPE_INVALID")
		}
	case b.Data == "":
		return badRequest("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
	case len(b.Data) > maxCallbackBytes:
		return badRequest("BUTTON_DATA_INVALID")
	}
	return nil
}

func linkProblem(link string) string {
	parsed, err := url.Parse(link)
	switch {
	case err != nil:
		return "Wrong HTTP URL"
	case slices.Contains([]string{"tg", "ton", "tonsite"}, parsed.Scheme):
		return ""
	case parsed.Scheme != "http" && parsed.Scheme != "https":
		return "Unsupported URL protocol"
	case !strings.ContainsAny(parsed.Hostname(), ".:"):
		return "Wrong HTTP URL"
	}
	return ""
}
