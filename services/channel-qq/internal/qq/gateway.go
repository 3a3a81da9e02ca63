package qq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"go.uber.org/zap"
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
)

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
	Client *Client
	Log    *zap.Logger
	// Buttons asks for presses as well as messages.
	Buttons bool

	onEvent  func(Event)
	pause    time.Duration
	session  string
	sequence atomic.Int64
	seen     recentKeys
}

// Run stays connected until ctx ends, or else returns a *FatalError or an *OutageError.
// It calls onEvent, which must not block, once for each event and in order.
func (g *Gateway) Run(ctx context.Context, onEvent func(Event)) error {
	g.onEvent = onEvent
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case err := <-g.Client.tokens.refused:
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
		if g.pause = nextPause(g.pause, time.Since(began), err); g.pause >= outagePause {
			return &OutageError{Pause: g.pause, Last: err}
		}
		g.Log.Info("reconnecting to the QQ gateway", zap.Error(err), zap.Bool("resuming", g.session != ""))
		select {
		case <-time.After(g.pause):
		case <-ctx.Done():
		}
	}
}

// nextPause is zero after a connection that lasted, because a press made in the gap has only 3 s.
func nextPause(previous, lasted time.Duration, err error) time.Duration {
	pause := min(max(2*previous, firstPause), longestPause)
	if lasted >= longestPause {
		pause = 0
	}
	if websocket.CloseStatus(err) == 4008 {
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
	token, err := g.Client.tokens.get(ctx)
	if err != nil {
		return err
	}

	err = g.converse(ctx, conn, token)
	code := websocket.CloseStatus(err)
	if fatal, found := fatalCloses[code]; found {
		return &FatalError{Cause: fatal.Cause, Detail: fmt.Sprintf("QQ closed the gateway with code %d: %s", int(code), fatal.Detail)}
	}
	if code == 4004 {
		g.Client.tokens.discard(token)
	}
	if code >= 4000 && code != 4008 && code != 4009 {
		g.session = ""
	}
	return err
}

func (g *Gateway) dial(ctx context.Context) (*websocket.Conn, error) {
	var where struct{ URL string }
	if err := g.Client.call(ctx, http.MethodGet, "/gateway", nil, &where); err != nil {
		return nil, err
	}
	if strings.HasPrefix(g.Client.config.APIURL, "https:") && !strings.HasPrefix(where.URL, "wss:") {
		return nil, fmt.Errorf("the gateway %q would receive the access token unencrypted", where.URL)
	}
	conn, _, err := websocket.Dial(ctx, where.URL, &websocket.DialOptions{HTTPClient: g.Client.http}) //nolint:bodyclose // Dial owns the body.
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxReplyBytes)
	return conn, nil
}

func (g *Gateway) converse(ctx context.Context, conn *websocket.Conn, token string) error {
	first, err := g.read(ctx, conn, requestTimeout)
	if err != nil {
		return err
	}
	var hello struct {
		Interval int64 `json:"heartbeat_interval"`
	}
	if first.Op != opHello || json.Unmarshal(first.Data, &hello) != nil || hello.Interval <= 0 {
		return errors.New("the gateway did not begin with a hello")
	}
	interval := time.Duration(hello.Interval) * time.Millisecond
	if err := wsjson.Write(ctx, conn, g.login(token)); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	var beating sync.WaitGroup
	defer beating.Wait()
	defer stop()
	beating.Go(func() { g.beat(ctx, conn, interval) })
	for {
		// QQ answers every heartbeat, so a longer silence is a dead connection.
		f, err := g.read(ctx, conn, interval+min(interval, requestTimeout))
		if err != nil {
			return err
		}
		switch f.Op {
		case opDispatch:
			g.dispatch(f)
		case opReconnect:
			return errors.New("QQ asked for a new connection")
		case opInvalidSession:
			g.session = ""
			return errors.New("QQ does not accept the session")
		}
	}
}

func (g *Gateway) login(token string) object {
	if g.session != "" {
		return object{"op": opResume, "d": object{"token": "QQBot " + token, "session_id": g.session, "seq": g.sequence.Load()}}
	}
	g.sequence.Store(0)
	intents := intentMessages
	if g.Buttons {
		intents |= intentButtons
	}
	return object{"op": opIdentify, "d": object{"token": "QQBot " + token, "intents": intents, "shard": []int{0, 1}}}
}

// read skips what is not a frame: reconnecting would only have it replayed.
func (g *Gateway) read(ctx context.Context, conn *websocket.Conn, patience time.Duration) (frame, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		_, data, err := conn.Read(ctx)
		if err != nil {
			return frame{}, err
		}
		var f frame
		if json.Unmarshal(data, &f) == nil {
			return f, nil
		}
		g.Log.Warn("ignoring an unreadable frame from the QQ gateway", zap.Int("bytes", len(data)))
	}
}

func (g *Gateway) beat(ctx context.Context, conn *websocket.Conn, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var last any
		if sequence := g.sequence.Load(); sequence > 0 {
			last = sequence
		}
		if wsjson.Write(ctx, conn, object{"op": opHeartbeat, "d": last}) != nil {
			return // The reader meets the same failure.
		}
	}
}

func (g *Gateway) dispatch(f frame) {
	if f.Sequence > 0 {
		g.sequence.Store(f.Sequence)
	}
	switch f.Type {
	case "READY":
		var ready struct {
			Session string `json:"session_id"`
			User    struct{ Username string }
		}
		_ = json.Unmarshal(f.Data, &ready) // Without a session id, the next connection identifies anew.
		g.session = ready.Session
		g.Log.Info("connected to the QQ gateway", zap.String("bot", ready.User.Username))
	case "RESUMED":
		g.Log.Info("resumed the QQ gateway session")
	}
	event, err := decodeEvent(f)
	if err != nil {
		g.Log.Warn("ignoring a QQ event", zap.String("type", f.Type), zap.Error(err))
	} else if event != nil && g.seen.add(event.key()) {
		g.onEvent(event)
	}
}
