package channeltest

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk/channel"
)

// FromProgram returns the subject whose fake platform is a program, in any language. The program is started for each
// test, and speaks the protocol in docs/contract-tests.md on its standard input and output.
func FromProgram(t *testing.T, argv ...string) Subject {
	first := startFake(t, argv)
	first.process.kill()
	hello := first.hello
	return Subject{
		Name: hello.Platform, People: [3]string(hello.People), SharedChat: hello.SharedChat, Edits: hello.Edits, Updates: hello.Updates, Replies: hello.Replies,
		GrantChoices: hello.GrantChoices, CommandPrefix: hello.CommandPrefix, Skip: hello.Skip,
		New: func(t *testing.T) Platform { return startFake(t, argv) },
	}
}

// hello is a fake's first line.
type hello struct {
	Platform      string            `json:"platform"`
	Worker        []string          `json:"worker"`
	Env           map[string]string `json:"env"`
	People        []string          `json:"people"`
	SharedChat    string            `json:"shared_chat"`
	Edits         bool              `json:"edits"`
	Updates       bool              `json:"updates"`
	Replies       bool              `json:"replies"`
	GrantChoices  bool              `json:"grant_choices"`
	CommandPrefix string            `json:"command_prefix"`
	Skip          map[string]string `json:"skip"`
}

// order is a line to a fake.
type order struct {
	Do      string `json:"do"`
	Sender  string `json:"sender,omitempty"`
	Chat    string `json:"chat,omitempty"`
	Shared  bool   `json:"shared,omitempty"`
	Message string `json:"message,omitempty"`
	Data    string `json:"data,omitempty"`
	Text    string `json:"text,omitempty"`
}

// response is a fake's line in return.
type response struct {
	Messages []Message `json:"messages"`
	Alerts   []string  `json:"alerts"`
	Error    string    `json:"error"`
}

// fake is a [Platform] in another process.
type fake struct {
	t       *testing.T
	process *process
	hello   hello

	mu       sync.Mutex
	to, from *os.File
	lines    *bufio.Reader
}

func startFake(t *testing.T, argv []string) *fake {
	t.Helper()
	stdin, to, err := os.Pipe()
	require.NoError(t, err)
	from, stdout, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() {
		to.Close()
		from.Close()
	})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	f := &fake{t: t, process: launch(t, cmd), to: to, from: from, lines: bufio.NewReader(from)}
	stdin.Close()
	stdout.Close()
	f.read("its first line", &f.hello)
	require.True(t, f.hello.Platform != "" && len(f.hello.Worker) > 0 && len(f.hello.People) == 3,
		"the fake's first line needs a platform, a worker and three people")
	return f
}

func (f *fake) read(what string, into any) {
	f.t.Helper()
	require.NoError(f.t, f.from.SetReadDeadline(time.Now().Add(patience)))
	line, err := f.lines.ReadBytes('\n')
	require.NoError(f.t, err, "the fake did not print %s; it must flush each line", what)
	require.NoError(f.t, json.Unmarshal(line, into), "%s is not the JSON that it should be; logs belong on standard error: %.200s", what, line)
}

func (f *fake) ask(o order) (r response) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	require.NoError(f.t, json.NewEncoder(f.to).Encode(o), "the fake has ended")
	f.read("the response to "+o.Do, &r)
	require.Empty(f.t, r.Error, "the fake refused %s", o.Do)
	return r
}

func (f *fake) Worker() *exec.Cmd {
	cmd := exec.Command(f.hello.Worker[0], f.hello.Worker[1:]...)
	cmd.Env = foreignEnvironment()
	for name, value := range f.hello.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (f *fake) Messages(chat channel.Chat) []Message {
	return f.ask(order{Do: "messages", Chat: chat.ID, Shared: chat.Shared}).Messages
}

func (f *fake) Press(senderID string, chat channel.Chat, on Message, data string) {
	f.ask(order{Do: "press", Sender: senderID, Chat: chat.ID, Shared: chat.Shared, Message: on.ID, Data: data})
}

func (f *fake) Say(senderID string, chat channel.Chat, text string, quoting *Message) {
	said := order{Do: "say", Sender: senderID, Chat: chat.ID, Shared: chat.Shared, Text: text}
	if quoting != nil {
		said.Message = quoting.ID
	}
	f.ask(said)
}

func (f *fake) Alerts(senderID string) []string {
	return f.ask(order{Do: "alerts", Sender: senderID}).Alerts
}

func (f *fake) Stall(chat channel.Chat) (release func()) {
	f.ask(order{Do: "stall", Chat: chat.ID, Shared: chat.Shared})
	return sync.OnceFunc(func() { f.ask(order{Do: "release", Chat: chat.ID, Shared: chat.Shared}) })
}
