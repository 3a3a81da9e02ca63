package qq

import "strconv"

// Chat is a private chat, named by a user_openid, or a group, named by its group_openid.
type Chat struct {
	ID    string
	Group bool
}

// ReplyTarget is a message or an event that the bot may reply to. A reply is exempt from the rules on proactive messages.
type ReplyTarget struct {
	ID string
	// Event is set if ID is an event's and not a message's.
	Event bool
}

// Message is something to send.
type Message struct {
	Text     string
	Markdown bool
	// Keyboard is sent only with markdown. It has up to 5 rows of 5.
	Keyboard [][]Button

	// ReplyTo makes the message a reply. Without it, it is proactive.
	ReplyTo ReplyTarget
	// Sequence numbers the replies to one target from 1. QQ drops a repeat.
	Sequence int
}

// Style is the look of a button.
type Style int

// The looks that QQ has.
const (
	StyleGrey    Style = 0
	StyleOutline Style = 1
	StyleRed     Style = 3
	StyleFilled  Style = 4
)

// MaxLabel is the most characters that a button's label may have.
const MaxLabel = 10

// Button calls back with Data, or opens URL.
type Button struct {
	Label string
	Style Style
	Data  string
	URL   string
	// Confirm, if it has a question, is shown before the press counts.
	Confirm Dialog
}

// Dialog asks for confirmation, in up to 40, 4 and 4 characters.
type Dialog struct {
	Question string `json:"content"`
	Yes      string `json:"confirm_text"`
	No       string `json:"cancel_text"`
}

func (m Message) body() object {
	body := object{"msg_type": 0, "content": m.Text}
	if m.Markdown {
		body = object{"msg_type": 2, "markdown": object{"content": m.Text}}
		if len(m.Keyboard) > 0 {
			body["keyboard"] = keyboardBody(m.Keyboard)
		}
	}
	if m.ReplyTo.ID != "" {
		field := "msg_id"
		if m.ReplyTo.Event {
			field = "event_id"
		}
		body[field], body["msg_seq"] = m.ReplyTo.ID, m.Sequence
	}
	return body
}

// keyboardBody sets no group_id and keeps each label after a press. A press may be a stranger's,
// fail or lose, so it must neither grey the buttons out nor look like an outcome.
func keyboardBody(keyboard [][]Button) object {
	const everyone, opensURL, callsBack = 2, 0, 1
	var rows []object
	count := 0
	for _, row := range keyboard {
		var buttons []object
		for _, b := range row {
			action := object{"type": callsBack, "data": b.Data, "permission": object{"type": everyone}, "unsupport_tips": "/pending"}
			if b.URL != "" {
				action["type"], action["data"] = opensURL, b.URL
			}
			if b.Confirm.Question != "" {
				action["modal"] = b.Confirm
			}
			count++
			buttons = append(buttons, object{
				"id":          strconv.Itoa(count),
				"render_data": object{"label": b.Label, "visited_label": b.Label, "style": b.Style},
				"action":      action,
			})
		}
		rows = append(rows, object{"buttons": buttons})
	}
	return object{"content": object{"rows": rows}}
}
