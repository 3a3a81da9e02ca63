package slack_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/sdk/channel/channeltest"
	"github.com/approvald/approvald/test/internal/fakeslack"
	"github.com/approvald/approvald/test/internal/teststack"
)

const commandPrefix = "/approvald "

func TestTheChannelContract(t *testing.T) {
	t.Parallel()
	people := [3]string{"U0ANA", "W0BEN", "U0EVE"}
	channeltest.Run(t, channeltest.Subject{
		Approvald: teststack.Binary(t, "approvald"),
		Name:      "slack", People: people, SharedChat: ops, CommandPrefix: commandPrefix, Edits: true, Updates: true, Replies: true, GrantChoices: true,
		New: func(t *testing.T) channeltest.Platform {
			slack := fakeslack.New(t)
			p := platform{t, slack, map[string]*fakeslack.User{}, map[string]*fakeslack.Chat{ops: slack.Channel(ops)}}
			for _, id := range people {
				p.users[id] = slack.User(id)
				p.chats[id] = p.users[id].DM
			}
			return p
		},
	})
}

// platform shows the fake to the contract tests.
type platform struct {
	t     *testing.T
	slack *fakeslack.Server
	users map[string]*fakeslack.User
	chats map[string]*fakeslack.Chat
}

func (p platform) Worker() *exec.Cmd { return teststack.Command(p.t, "approval-slack", p.slack.Env()) }

func (p platform) Messages(chat channel.Chat) (messages []channeltest.Message) {
	var files []*fakeslack.File
	for _, m := range p.chats[chat.ID].Messages() {
		if m.File != nil {
			files = append(files, m.File)
			continue
		}
		message := channeltest.Message{ID: m.TS, Text: m.Text}
		for _, file := range files {
			if strings.Contains(m.Text, file.Name) {
				message.Text += file.Content
			}
		}
		for _, button := range m.Buttons {
			// The contract knows nothing of the buttons that open a form.
			if button.URL == "" && !slices.Contains([]string{denyWithNote, writeAnswer}, button.Label) {
				message.Buttons = append(message.Buttons, button.Value)
			}
		}
		messages = append(messages, message)
	}
	return messages
}

func (p platform) find(chat channel.Chat, message channeltest.Message) fakeslack.Message {
	return p.chats[chat.ID].WaitUntil("message "+message.ID, func(m fakeslack.Message) bool { return m.TS == message.ID })
}

func (p platform) Press(senderID string, chat channel.Chat, on channeltest.Message, data string) {
	p.users[senderID].PressButton(p.find(chat, on), fakeslack.Button{BlockID: "b", ActionID: "0", Value: data})
}

func (p platform) Say(senderID string, chat channel.Chat, text string, quoting *channeltest.Message) {
	user := p.users[senderID]
	switch arguments, isCommand := strings.CutPrefix(text, commandPrefix); {
	case quoting != nil:
		// Slack lets a slash through after a space.
		user.Reply(p.find(chat, *quoting), " "+text)
	case isCommand:
		user.Command(p.chats[chat.ID], arguments)
	default:
		user.Send(text)
	}
}

func (p platform) Alerts(senderID string) []string { return p.users[senderID].Told() }

func (p platform) Stall(chat channel.Chat) func() { return p.chats[chat.ID].Stall() }
