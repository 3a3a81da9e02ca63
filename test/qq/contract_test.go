package qq_test

import (
	"os/exec"
	"testing"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/sdk/channel/channeltest"
	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestContract(t *testing.T) {
	t.Parallel()
	channeltest.Run(t, channeltest.Subject{
		Approvald:    teststack.Binary(t, "approvald"),
		Name:         "qq",
		New:          func(t *testing.T) channeltest.Platform { return platform{t, fakeqq.Start(t)} },
		People:       [3]string{ana, ben, "OPENID_C"},
		SharedChat:   ops,
		GrantChoices: true,
	})
}

type platform struct {
	t  *testing.T
	qq *fakeqq.Server
}

func chatOf(chat channel.Chat) fakeqq.Chat {
	if chat.Shared {
		return fakeqq.Group(chat.ID)
	}
	return fakeqq.Private(chat.ID)
}

func (p platform) Worker() *exec.Cmd { return teststack.Command(p.t, "approval-qq", p.qq.Env()) }

func (p platform) Messages(chat channel.Chat) (messages []channeltest.Message) {
	for _, sent := range p.qq.Messages(chatOf(chat)) {
		message := channeltest.Message{ID: sent.ID, Text: sent.Text}
		for _, button := range sent.Buttons {
			if !button.Link {
				message.Buttons = append(message.Buttons, button.Data)
			}
		}
		messages = append(messages, message)
	}
	return messages
}

func (p platform) Press(senderID string, chat channel.Chat, _ channeltest.Message, data string) {
	p.qq.WaitOnline()
	p.qq.PressData(chatOf(chat), senderID, data)
}

func (p platform) Say(senderID string, chat channel.Chat, text string, _ *channeltest.Message) {
	p.qq.WaitOnline()
	p.qq.Say(chatOf(chat), senderID, text)
}

func (platform) Alerts(string) []string { return nil }

func (p platform) Stall(chat channel.Chat) (release func()) {
	return p.qq.Inject(fakeqq.Fault{Endpoint: fakeqq.Send, Chat: chatOf(chat), Times: 1, AfterEffect: true, Hold: true}).Clear
}
