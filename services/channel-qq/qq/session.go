package qq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"go.uber.org/zap"
)

// converse logs in on a connection, and reads from it until it ends.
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
			return fmt.Errorf("%w: %w", errInvalidSession, awaitClose(ctx, conn))
		}
	}
}

func awaitClose(ctx context.Context, conn *websocket.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, closeWait)
	defer cancel()
	for {
		if _, _, err := conn.Read(ctx); err != nil {
			return err
		}
	}
}

func (g *Gateway) login(token string) object {
	if g.session != "" {
		return object{"op": opResume, "d": object{"token": "QQBot " + token, "session_id": g.session, "seq": g.sequence.Load()}}
	}
	g.sequence.Store(0)
	intents := intentMessages
	if g.buttons {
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
		g.log.Warn("ignoring an unreadable frame from the QQ gateway", zap.Int("bytes", len(data)))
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
		g.connected.Store(true)
		g.log.Info("connected to the QQ gateway", zap.String("bot", ready.User.Username))
	case "RESUMED":
		g.connected.Store(true)
		g.log.Info("resumed the QQ gateway session")
	}
	event, err := decodeEvent(f)
	if err != nil {
		g.log.Warn("ignoring a QQ event", zap.String("type", f.Type), zap.Error(err))
	} else if event != nil && g.seen.add(event.key()) {
		g.onEvent(event)
	}
}
