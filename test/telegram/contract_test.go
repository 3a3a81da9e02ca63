package telegram_test

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/sdk/channel/channeltest"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestTheChannelContract(t *testing.T) {
	t.Parallel()
	people := [3]string{"42", "43", "666"}
	const topic = "-1001234567890/7"
	channeltest.Run(t, channeltest.Subject{
		Approvald: teststack.Binary(t, "approvald"),
		Name:      "telegram", People: people, SharedChat: topic, Edits: true, Updates: true, Replies: true, GrantChoices: true,
		New: func(t *testing.T) channeltest.Platform {
			telegram := faketelegram.New(t)
			p := platform{t, telegram, map[string]*faketelegram.User{}, map[string]*faketelegram.Chat{topic: telegram.Group(groupID, 7)}}
			for _, id := range people {
				number, _ := strconv.ParseInt(id, 10, 64)
				p.users[id] = telegram.User(number, "Person "+id)
				p.chats[id] = p.users[id].Chat
			}
			return p
		},
	})
}

// platform shows the fake to the contract tests.
type platform struct {
	t        *testing.T
	telegram *faketelegram.Server
	users    map[string]*faketelegram.User
	chats    map[string]*faketelegram.Chat
}

func (p platform) Worker() *exec.Cmd {
	return teststack.Command(p.t, "approval-telegram", p.telegram.Env())
}

func (p platform) Messages(chat channel.Chat) (messages []channeltest.Message) {
	files := map[int]string{}
	for _, m := range p.chats[chat.ID].Messages() {
		if m.Document != nil {
			files[m.ID] = m.Document.Content
			continue
		}
		// The contract expects Deny last, where the keyboard has it beside Allow once.
		var allows, denies []string
		for _, button := range slices.Concat(m.Keyboard...) {
			if button.Style == "danger" {
				denies = append(denies, button.Data)
			} else if button.Data != "" {
				allows = append(allows, button.Data)
			}
		}
		messages = append(messages, channeltest.Message{ID: strconv.Itoa(m.ID), Text: m.Text + files[m.ReplyTo], Buttons: append(allows, denies...)})
	}
	return messages
}

func (p platform) find(chat channel.Chat, message channeltest.Message) faketelegram.Message {
	return p.chats[chat.ID].WaitUntil("message "+message.ID, func(m faketelegram.Message) bool { return strconv.Itoa(m.ID) == message.ID })
}

func (p platform) Press(senderID string, chat channel.Chat, on channeltest.Message, data string) {
	p.users[senderID].PressData(p.find(chat, on), data)
}

func (p platform) Say(senderID string, chat channel.Chat, text string, quoting *channeltest.Message) {
	switch user := p.users[senderID]; {
	case quoting != nil:
		user.Reply(p.find(chat, *quoting), text)
	case chat.Shared:
		// In privacy mode, only a command with the bot's name is sure to reach it.
		command, arguments, _ := strings.Cut(text, " ")
		user.SendIn(p.chats[chat.ID], 7, strings.TrimSpace(command+"@"+p.telegram.Username+" "+arguments))
	default:
		user.Send(text)
	}
}

func (p platform) Alerts(senderID string) (texts []string) {
	for _, answer := range p.users[senderID].Answers() {
		texts = append(texts, answer.Text)
	}
	return texts
}

func (p platform) Stall(chat channel.Chat) func() {
	return p.telegram.Hold(faketelegram.After, "sendMessage", p.chats[chat.ID].ID).Release
}
