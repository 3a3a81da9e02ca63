package channel

import (
	"net/http"

	"github.com/approvald/approvald/internal/httptransport"
)

// NewTransport returns a transport for calls to a platform. Unlike Go's default, it gives up an HTTP/2 connection
// that has died silently, within half a minute. It honours HTTPS_PROXY.
func NewTransport() *http.Transport { return httptransport.New() }
