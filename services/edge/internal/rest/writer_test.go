package rest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/services/edge/internal/unsent"
)

func TestAReplyThatIsNotReadMakesRoomForOthers(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		budget, failed := unsent.NewBudget(1<<20), make(chan error, 1)
		server := httptest.NewUnstartedServer(boundWrites(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, err := w.Write(make([]byte, 32<<20)) // More than any buffer on the way.
			failed <- err
		}), budget))
		server.EnableHTTP2 = http2
		server.StartTLS()
		response, err := server.Client().Get(server.URL)
		require.NoError(t, err)

		assert.True(t, budget.Share(func() {}).Add(1))
		assert.ErrorIs(t, <-failed, os.ErrDeadlineExceeded)
		_, err = io.Copy(io.Discard, response.Body)
		assert.Error(t, err, "a cut reply never looks whole")
		response.Body.Close()
		server.Close()
	}
}

func TestAWaitOutlastsTheServersDeadline(t *testing.T) {
	server := httptest.NewUnstartedServer(boundWrites(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "allowed")
	}), unsent.NewBudget(100)))
	server.Config.WriteTimeout = time.Nanosecond
	server.Start()
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "allowed", string(body))
}
