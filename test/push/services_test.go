package push_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakepush"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestPushWorksWhereThePublicURLIsLocalhost(t *testing.T) {
	t.Parallel()
	w := &world{t: t, service: fakepush.New(t)}
	w.Stack = teststack.New(t, teststack.Options{Config: w.config(""), Env: []string{"APPROVALD_PUBLIC_URL=https://localhost:8443"}})
	w.edge = w.StartEdge()
	ana := w.browser("ana")
	w.ask(w.Token("agent"), "a")
	assert.Equal(t, []string{"a"}, ana.awaitIDs(1))
}

func TestRetryAfterHoldsBackTheNextMessageToo(t *testing.T) {
	w := newWorld(t, "")
	ana := w.browser("ana")
	ana.ThrottleNext(2 * time.Second) // a request before that fails the test
	first := w.ask(w.Token("agent"), "a").GetApproval()
	w.Approvald.AwaitLog("TooManyRequests")
	w.Resolve(first, pb.Decision_DECISION_DENY, "")
	w.ask(w.Token("agent"), "b")
	teststack.Await(t, "the second push", func() bool {
		ids := ana.awaitIDs(1)
		return ids[len(ids)-1] == "b"
	})
}

func TestARefusalIsLoggedWithItsReasonButNotItsEndpoint(t *testing.T) {
	w := newWorld(t, "")
	ana := w.browser("ana")
	ana.AnswerNext(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no access to "+r.URL.Path, http.StatusForbidden)
	})
	w.ask(w.Token("agent"), "a")
	w.Approvald.AwaitLog("no access to /push/***")
}
