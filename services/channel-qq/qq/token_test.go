package qq

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type issuer struct {
	calls atomic.Int32
	down  atomic.Bool
}

func (i *issuer) fetch(context.Context) (string, time.Duration, error) {
	call := i.calls.Add(1)
	time.Sleep(time.Second)
	if i.down.Load() {
		return "", 0, errors.New("down")
	}
	return fmt.Sprint("token-", call), 2 * time.Hour, nil
}

func mustGet(t *testing.T, cache *tokenCache) string {
	token, err := cache.get(t.Context())
	assert.NoError(t, err)
	return token
}

func TestTokenIsRenewedInItsLastMinuteWithoutMakingCallersWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var qq issuer
		cache := newTokenCache(qq.fetch)
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { assert.Equal(t, "token-1", mustGet(t, cache)) })
		}
		callers.Wait()

		time.Sleep(2*time.Hour - 61*time.Second)
		mustGet(t, cache)
		synctest.Wait()
		require.EqualValues(t, 1, qq.calls.Load(), "QQ would still hand out the same token")

		time.Sleep(15 * time.Second)
		assert.Equal(t, "token-1", mustGet(t, cache))
		time.Sleep(2 * time.Second)
		assert.Equal(t, "token-2", mustGet(t, cache))

		cache.discard("token-1")
		assert.Equal(t, "token-2", mustGet(t, cache), "a late rejection of the old token costs nothing")
	})
}

func TestTokenServesOutItsLifeWhileTheEndpointIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var qq issuer
		cache := newTokenCache(qq.fetch)
		mustGet(t, cache)
		qq.down.Store(true)

		time.Sleep(2*time.Hour - 41*time.Second)
		for range 390 {
			require.Equal(t, "token-1", mustGet(t, cache))
			time.Sleep(100 * time.Millisecond)
		}
		assert.LessOrEqual(t, qq.calls.Load(), int32(10), "failed renewals are spaced out")

		time.Sleep(2 * time.Second)
		_, err := cache.get(t.Context())
		assert.Error(t, err)
	})
}

func TestReconnectsBackOffWithinTheDailySessionLimit(t *testing.T) {
	var pause, elapsed time.Duration
	gateway, connections := NewGateway(nil, true, nil), 0
	for ; elapsed < 24*time.Hour; elapsed += pause {
		connections++
		pause = gateway.nextPause(0, errors.New("dropped"))
	}
	assert.Less(t, connections, 1500)
	assert.Zero(t, gateway.nextPause(30*time.Minute, errors.New("QQ's routine reconnect")))
}
