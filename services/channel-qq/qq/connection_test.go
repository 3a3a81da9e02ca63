package qq

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/httptransport"
)

func TestTheClientPingsItsConnection(t *testing.T) {
	assert.Equal(t, httptransport.New().HTTP2, NewClient(Config{}).http.Transport.(*http.Transport).HTTP2)
}
