//go:build linux && guest

// Agent runs inside the guest, which has no network device, and serves the test over a virtual serial port.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/rpc"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/approvald/approvald/test/internal/fakeslack"
	"github.com/approvald/approvald/test/internal/faketelegram"
)

// patience is in the guest's own time, which passes more slowly on a busy host.
const patience = 150 * time.Second

func main() {
	port, err := os.OpenFile("/dev/virtio-ports/agent", os.O_RDWR, 0)
	if err != nil {
		log.Fatal(err)
	}
	if err := rpc.Register(&Agent{}); err != nil {
		log.Fatal(err)
	}
	rpc.ServeConn(port)
}

// Agent is an administrator at a shell, the chat platforms, and a reviewer in Telegram.
type Agent struct {
	telegram *faketelegram.Server
	ana      *faketelegram.User
}

// Run runs a script as the user admin. If that fails, the error holds its output.
func (*Agent) Run(script string, output *string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "setpriv", "--reuid=admin", "--regid=admin", "--init-groups", "--reset-env", "bash", "-ec", script)
	cmd.Dir, cmd.WaitDelay = "/home/admin", 5*time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	*output = string(out)
	return nil
}

// forever stands in for the test that a fake expects, and never cleans up.
type forever struct{ testing.TB }

func (forever) Helper()                           {}
func (forever) Cleanup(func())                    {}
func (forever) Errorf(format string, args ...any) { log.Printf(format, args...) }
func (forever) Fatalf(format string, args ...any) { log.Panicf(format, args...) }

// StartChats starts Telegram on port 9001 and Slack on 9002. Ports and tokens are fixed, so that settings outlast a reboot.
func (a *Agent) StartChats(string, *string) error {
	a.telegram = faketelegram.New(forever{})
	a.telegram.Token = "7000000001:AAguestguestguestguestguestguestgue"
	a.ana = a.telegram.User(42, "Ana")
	slack := fakeslack.New(forever{})
	slack.BotToken, slack.AppToken = "xoxb-1-guest", "xapp-1-guest"
	// Containers reach Telegram over Docker's bridge.
	return errors.Join(forward(":9001", a.telegram.URL), forward("127.0.0.1:9002", strings.TrimSuffix(slack.URL, "/api")))
}

// ResumeChats is StartChats for a ledger that remembers cards from before a reboot. Telegram never gives their ids again.
func (a *Agent) ResumeChats(string, *string) error {
	if err := a.StartChats("", nil); err != nil {
		return err
	}
	a.ana.Chat.SkipIDs(100)
	return nil
}

func forward(addr, to string) error {
	target, err := url.Parse(to)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	// A worker that stops hangs up in the middle of a poll.
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	go func() { log.Fatal(http.Serve(listener, proxy)) }()
	return nil
}

// Say writes to the bot, and waits for its reply.
func (a *Agent) Say(text string, reply *string) error {
	sent := a.ana.Send(text)
	_, err := a.await(reply, func(m faketelegram.Message) bool { return m.ReplyTo == sent.ID })
	return err
}

// LiveCard waits for a card that mentions a word and has buttons.
func (a *Agent) LiveCard(word string, text *string) error {
	_, err := a.await(text, card(word, true))
	return err
}

// FinishedCard waits for a card that mentions a word and has no buttons.
func (a *Agent) FinishedCard(word string, text *string) error {
	_, err := a.await(text, card(word, false))
	return err
}

// Allow waits for a live card, and presses its button until the card is finished. A press during an outage does not count.
func (a *Agent) Allow(word string, text *string) error {
	found, err := a.await(text, card(word, true))
	if err != nil {
		return err
	}
	var pressed time.Time
	_, err = a.await(text, func(m faketelegram.Message) bool {
		if m.ID == found.ID && m.Live() && time.Since(pressed) > 5*time.Second {
			a.ana.Press(m, "Allow once")
			pressed = time.Now()
		}
		return m.ID == found.ID && !m.Live()
	})
	return err
}

func card(word string, live bool) func(faketelegram.Message) bool {
	return func(m faketelegram.Message) bool { return m.Live() == live && strings.Contains(m.Text, word) }
}

func (a *Agent) await(text *string, match func(faketelegram.Message) bool) (faketelegram.Message, error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		for _, m := range a.ana.Chat.Messages() {
			if match(m) {
				*text = m.Text
				return m, nil
			}
		}
	}
	return faketelegram.Message{}, fmt.Errorf("no such message came\n%s", a.telegram.Transcript())
}
