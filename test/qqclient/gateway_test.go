package qq_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap/zaptest"

	"github.com/approvald/approvald/services/channel-qq/qq"
	"github.com/approvald/approvald/test/internal/fakeqq"
)

var private, group = fakeqq.Private("ANA"), fakeqq.Group("OPS")

type listener struct {
	*fakeqq.Server
	client *qq.Client
	events chan qq.Event
	ended  chan error
}

func listen(t *testing.T, policy fakeqq.Policy) listener {
	t.Parallel()
	fake := fakeqq.Start(t)
	fake.SetPolicy(policy)
	l := listener{fake, qq.NewClient(configOf(fake)), make(chan qq.Event, 100), make(chan error, 1)}
	gateway := qq.NewGateway(l.client, true, zaptest.NewLogger(t))
	go func() {
		defer close(l.ended)
		for {
			err := gateway.Run(t.Context(), func(e qq.Event) { l.events <- e })
			if _, outage := errors.AsType[*qq.OutageError](err); !outage {
				l.ended <- err
				return
			}
		}
	}()
	t.Cleanup(func() {
		for range l.ended {
		}
	})
	fake.WaitOnline()
	// The client knows its session for certain once an event has come through it.
	fake.Say(private, "ANA", "first")
	next(t, l.events)
	return l
}

func next[T any](t *testing.T, from chan T) T {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	select {
	case value := <-from:
		return value
	case <-ctx.Done():
		require.FailNow(t, "nothing arrived")
		panic("unreachable")
	}
}

func TestEventsNameTheirChatSenderAndReplyTarget(t *testing.T) {
	l := listen(t, fakeqq.Policy{})
	ops := qq.Chat{ID: "OPS", Group: true}

	said := l.Say(group, "BEN", "/pending")
	heard := next(t, l.events).(qq.Said)
	assert.Equal(t, qq.Said{Origin: qq.Origin{Chat: ops, User: "BEN", ReplyTarget: qq.ReplyTarget{ID: said.ID}}, Text: "/pending", Time: heard.Time}, heard)
	assert.WithinDuration(t, time.Now(), heard.Time, time.Hour)

	added := l.Add(private, "ANA")
	assert.Equal(t, qq.Added{Origin: qq.Origin{Chat: ana, User: "ANA", ReplyTarget: qq.ReplyTarget{ID: added.ID, Event: true}}}, next(t, l.events))

	tap := l.PressData(group, "BEN", "data")
	press := next(t, l.events).(qq.Press)
	assert.Equal(t, qq.Origin{Chat: ops, User: "BEN", ReplyTarget: qq.ReplyTarget{ID: tap.ID, Event: true}}, press.Origin)
	assert.Equal(t, "data", press.Data)
	require.NoError(t, l.client.Acknowledge(t.Context(), press, qq.AckNoPermission))
	assert.Equal(t, fakeqq.AckNoPermission, tap.WaitAck().Code)
}

func TestRepeatsAndNoiseAreDropped(t *testing.T) {
	l := listen(t, fakeqq.Policy{})
	l.Repeat(l.Say(private, "ANA", "once"))
	l.Interact(private, "ANA", 18, "data")
	l.PressData(group, "", "from nobody")
	for _, frame := range []string{`not json`, `{"op":0,"t":"C2C_MESSAGE_CREATE","d":"text"}`, `{"op":0,"t":"NEW_THING","d":7}`, `{"op":99,"d":null}`} {
		l.SendFrame(frame)
	}
	l.Say(private, "ANA", "last")

	assert.Equal(t, "once", next(t, l.events).(qq.Said).Text)
	assert.Equal(t, "last", next(t, l.events).(qq.Said).Text)
	assert.Zero(t, l.Calls(fakeqq.Resume))
}

func TestWhatWasSaidDuringABreakArrivesAfterTheResume(t *testing.T) {
	for name, interrupt := range map[string]func(*fakeqq.Server){
		"dropped":       func(s *fakeqq.Server) { s.Disconnect(0) },
		"closed":        func(s *fakeqq.Server) { s.Disconnect(1000) },
		"expired":       func(s *fakeqq.Server) { s.Disconnect(4009) },
		"token expired": func(s *fakeqq.Server) { s.RevokeTokens(); s.Disconnect(4009) },
		"asked to":      (*fakeqq.Server).RequestReconnect,
		"silent":        (*fakeqq.Server).Stall,
	} {
		t.Run(name, func(t *testing.T) {
			l := listen(t, fakeqq.Policy{Heartbeat: 500 * time.Millisecond})
			interrupt(l.Server)
			l.Say(private, "ANA", "in the gap")
			assert.Equal(t, "in the gap", next(t, l.events).(qq.Said).Text)
			assert.Equal(t, 1, l.Calls(fakeqq.Identify))
			l.WaitCalls(fakeqq.Heartbeat, 1)
		})
	}
}

func TestALostSessionIsReplaced(t *testing.T) {
	for _, code := range []websocket.StatusCode{0, 4004, 4006, 4007, 4900, 4902, 4913} {
		t.Run(fmt.Sprint(int(code)), func(t *testing.T) {
			l := listen(t, fakeqq.Policy{})
			l.ForgetSessions()
			l.Disconnect(code)
			l.WaitCalls(fakeqq.Identify, 2)
			l.Say(private, "ANA", "again")
			assert.Equal(t, "again", next(t, l.events).(qq.Said).Text)
			assert.Equal(t, code == 0, l.Calls(fakeqq.Resume) > 0, "a resume is tried only where it could work")
			assert.Equal(t, code == 0 || code == 4004, l.Calls(fakeqq.Token) > 1, "the token is suspect after 4004 and op 9")
			assert.Equal(t, 1, l.Calls(fakeqq.Gateway), "the gateway's address is kept")
		})
	}
}

func TestTheGatewayStopsWhereReconnectingCannotHelp(t *testing.T) {
	for code, cause := range map[websocket.StatusCode]qq.Cause{4002: qq.ProtocolMismatch, 4014: qq.MissingIntent, 4915: qq.BotDisabled} {
		t.Run(fmt.Sprint(int(code)), func(t *testing.T) {
			l := listen(t, fakeqq.Policy{})
			l.Disconnect(code)
			var fatal *qq.FatalError
			require.ErrorAs(t, next(t, l.ended), &fatal)
			assert.Equal(t, cause, fatal.Cause)
		})
	}
}

func TestASecretThatIsResetStopsTheGateway(t *testing.T) {
	l := listen(t, fakeqq.Policy{})
	l.RevokeTokens()
	l.Inject(fakeqq.Fault{Endpoint: fakeqq.Token, Code: 100016})
	_, err := l.client.Send(t.Context(), ana, hello)
	require.Error(t, err)
	assert.ErrorContains(t, next(t, l.ended), "the secret is wrong")
}

func TestAGroupsMessageForSomebodyElseIsDropped(t *testing.T) {
	l := listen(t, fakeqq.Policy{})
	for _, text := range []string{"<@CY> /help", "<@all> /pending", "<@" + fakeqq.OtherBot + "> /help", "/help <@" + fakeqq.OtherBot + ">"} {
		l.Overhear(group, "BEN", text)
	}
	for _, c := range []struct {
		written, heard string
		overheard      bool
	}{
		{"<@" + fakeqq.BotMember + "> /id", "/id", false},
		{"<@CY> <@" + fakeqq.BotMember + "> /id", "/id", false},
		{"/deny x ask <@CY>", "/deny x ask <@CY>", true},
	} {
		l.Overhear(group, "BEN", c.written)
		said := next(t, l.events).(qq.Said)
		assert.Equal(t, c.heard, said.Text)
		assert.Equal(t, c.overheard, said.Overheard, c.written)
	}
}

func TestTheCloseCodeAfterOp9IsRead(t *testing.T) {
	fake := fakeqq.Start(t)
	fake.SetPolicy(fakeqq.Policy{NoButtonEvents: true})
	var fatal *qq.FatalError
	require.ErrorAs(t, qq.NewGateway(qq.NewClient(configOf(fake)), true, zaptest.NewLogger(t)).Run(t.Context(), nil), &fatal)
	assert.Equal(t, qq.MissingIntent, fatal.Cause)
	assert.Equal(t, 1, fake.Calls(fakeqq.Identify))
}

func TestOp9WithNoCloseAfterItStartsANewSession(t *testing.T) {
	l := listen(t, fakeqq.Policy{})
	l.SendFrame(`{"op":9,"d":false}`)
	l.WaitCalls(fakeqq.Identify, 2)
	assert.Zero(t, l.Calls(fakeqq.Resume))
}

func TestTheIPAllowListIsNamedAndCostsNeitherTokensNorLookups(t *testing.T) {
	t.Parallel()
	fake := fakeqq.Start(t)
	fake.SetPolicy(fakeqq.Policy{AddressNotAllowed: true})
	err := qq.NewGateway(qq.NewClient(configOf(fake)), true, zaptest.NewLogger(t)).Run(t.Context(), nil)
	assert.ErrorContains(t, err, "IP allow-list")
	assert.Equal(t, 1, fake.Calls(fakeqq.Token))
	assert.Equal(t, 2, fake.Calls(fakeqq.Gateway))
}

func TestAGatewayThatStopsAnsweringIsLookedUpAgain(t *testing.T) {
	l := listen(t, fakeqq.Policy{})
	l.Inject(fakeqq.Fault{Endpoint: fakeqq.Socket, Times: 3, Status: 502})
	l.Disconnect(0)
	l.WaitCalls(fakeqq.Resume, 1)
	assert.Equal(t, 2, l.Calls(fakeqq.Gateway))
}
