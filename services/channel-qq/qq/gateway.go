package qq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/coder/websocket"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
)

const (
	intentMessages = 1 << 25
	intentButtons  = 1 << 26
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
)

const (
	firstPause  = 250 * time.Millisecond
	outagePause = 2 * time.Second
	// One connection a minute stays within QQ's 1,500 sessions a day.
	longestPause = time.Minute
	tooFastPause = 5 * time.Second
	// closeWait is how long to wait after op 9 for the close frame, which alone gives the reason.
	closeWait = 2 * time.Second
)

const (
	closeBadToken websocket.StatusCode = 4004
	closeTooFast  websocket.StatusCode = 4008
	closeExpired  websocket.StatusCode = 4009
)

var errInvalidSession = errors.New("QQ does not accept the session")

var fatalCloses = map[websocket.StatusCode]FatalError{
	4001: {ProtocolMismatch, "an opcode was not understood"},
	4002: {ProtocolMismatch, "a payload was not understood"},
	4010: {ProtocolMismatch, "the shard was refused"},
	4011: {ProtocolMismatch, "this bot needs several shards"},
	4012: {ProtocolMismatch, "the protocol version was refused"},
	4013: {MissingIntent, "the requested events were refused"},
	4014: {MissingIntent, "the bot is not permitted to receive the requested events"},
	4914: {BotDisabled, "the bot is delisted and may use only the sandbox"},
	4915: {BotDisabled, "the bot is banned"},
}

type frame struct {
	Op       int             `json:"op"`
	Sequence int64           `json:"s"`
	Type     string          `json:"t"`
	ID       string          `json:"id"`
	Data     json.RawMessage `json:"d"`
}

// Gateway receives a bot's events. After a break it resumes its session, so that QQ replays what was missed.
type Gateway struct {
	client  *Client
	log     *zap.Logger
	buttons bool

	address     string
	lookups     *rate.Limiter
	lookupErr   error
	failedDials int
	pauses      backoff.BackOff

	onEvent       func(Event)
	connected     atomic.Bool
	session       string
	resumeRetried bool
	sequence      atomic.Int64
	seen          recentKeys
}

// NewGateway returns a gateway that asks for messages and, with buttons, for presses as well.
func NewGateway(client *Client, buttons bool, log *zap.Logger) *Gateway {
	return &Gateway{
		client: client, log: log, buttons: buttons,
		lookups: rate.NewLimiter(rate.Every(lookupInterval), lookupBurst),
		pauses:  &backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 2, MaxInterval: longestPause},
	}
}

// Connected reports whether QQ has accepted the present connection's login.
func (g *Gateway) Connected() bool { return g.connected.Load() }

// Run stays connected until ctx ends, or else returns a *FatalError or an *OutageError.
// It calls onEvent, which must not block, once for each event and in order.
func (g *Gateway) Run(ctx context.Context, onEvent func(Event)) error {
	g.onEvent = onEvent
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case err := <-g.client.tokens.refused:
			stop(err)
		case <-ctx.Done():
		}
	}()

	for {
		began := time.Now()
		err := g.connect(ctx)
		if ctx.Err() != nil {
			g.session = "" // Another worker may take over, and what it hears is not to be replayed here.
			return context.Cause(ctx)
		}
		if isFatal(err) {
			return err
		}
		pause := g.nextPause(time.Since(began), err)
		if pause >= outagePause {
			return &OutageError{Pause: pause, Last: err}
		}
		g.log.Info("reconnecting to the QQ gateway", zap.Error(err), zap.Bool("resuming", g.session != ""))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// nextPause is zero after a connection that lasted, because a press made in the gap has only 3 s.
func (g *Gateway) nextPause(lasted time.Duration, err error) (pause time.Duration) {
	if lasted >= longestPause {
		g.pauses.Reset()
	} else {
		pause = g.pauses.NextBackOff()
	}
	if websocket.CloseStatus(err) == closeTooFast {
		pause = max(pause, tooFastPause)
	}
	return pause
}

// connect runs one connection, and leaves the session set only if it can be resumed.
func (g *Gateway) connect(ctx context.Context) error {
	conn, err := g.dial(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.CloseNow() }()
	token, err := g.client.tokens.get(ctx)
	if err != nil {
		return err
	}

	err = g.converse(ctx, conn, token)
	code, invalid, loggedIn := websocket.CloseStatus(err), errors.Is(err, errInvalidSession), g.connected.Swap(false)
	if fatal, found := fatalCloses[code]; found {
		return &FatalError{Cause: fatal.Cause, Detail: fmt.Sprintf("QQ closed the gateway with code %d: %s", int(code), fatal.Detail)}
	}
	if code == closeBadToken || invalid {
		g.client.tokens.discard(token)
	}
	// A resume that failed only for its token gets one more try, since a new session would lose the presses in between.
	g.resumeRetried = code == closeBadToken && !loggedIn && !g.resumeRetried
	if !g.resumeRetried && (invalid || code >= 4000 && code != closeTooFast && code != closeExpired) {
		g.session = ""
	}
	return err
}
