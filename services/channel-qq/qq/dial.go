package qq

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
)

const (
	// QQ allows two calls of /gateway a minute.
	lookupInterval = 30 * time.Second
	lookupBurst    = 2
	// dialsPerAddress is how many dials in a row may fail before the gateway is taken to have moved.
	dialsPerAddress = 3
)

// dial reuses the gateway's address for as long as that works, since QQ rations the call that gives it.
func (g *Gateway) dial(ctx context.Context) (*websocket.Conn, error) {
	if (g.address == "" || g.failedDials >= dialsPerAddress) && g.lookups.Allow() {
		g.lookupErr = g.lookUp(ctx)
	}
	if g.address == "" {
		return nil, g.lookupErr
	}
	conn, _, err := websocket.Dial(ctx, g.address, &websocket.DialOptions{HTTPClient: g.client.http}) //nolint:bodyclose // Dial owns the body.
	if err != nil {
		g.failedDials++
		if g.lookupErr != nil {
			return nil, fmt.Errorf("%w; %w", g.lookupErr, err)
		}
		return nil, err
	}
	g.failedDials, g.lookupErr = 0, nil
	conn.SetReadLimit(maxReplyBytes)
	return conn, nil
}

func (g *Gateway) lookUp(ctx context.Context) error {
	var where struct{ URL string }
	if err := g.client.call(ctx, http.MethodGet, "/gateway", nil, &where); err != nil {
		return err
	}
	secure := strings.HasPrefix(where.URL, "wss:")
	if !secure && (strings.HasPrefix(g.client.config.APIURL, "https:") || !strings.HasPrefix(where.URL, "ws:")) {
		return fmt.Errorf("the gateway %q is not a wss URL, so it is not given the access token", where.URL)
	}
	g.address = where.URL
	return nil
}
