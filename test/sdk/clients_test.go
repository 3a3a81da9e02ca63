package sdk_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

// scene is one client, and the stack that it runs its scenarios against one after another.
type scene struct {
	*testing.T
	*driver
	stack  *teststack.Stack
	faults *faults
}

type scenario struct {
	name string
	play func(s scene)
}

func TestEveryClientPassesTheSameScenarios(t *testing.T) {
	t.Parallel()
	play := func(s scene, scenarios []scenario) {
		for _, each := range scenarios {
			// After a failure the client may still be in its call.
			require.True(s, s.Run(each.name, func(t *testing.T) { each.play(scene{t, s.driver, s.stack, s.faults}) }))
		}
	}
	t.Run("go", func(t *testing.T) {
		t.Parallel()
		stack, f := teststack.New(t, teststack.Options{Config: clientRules}), new(faults)
		play(scene{t, goDriver(t, stack, f), stack, f}, sharedScenarios)
	})
	for name, prepare := range restClients {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := prepare(t)
			stack, f := teststack.New(t, teststack.Options{Config: clientRules, Env: []string{"APPROVALD_BASE_PATH=/gate"}}), new(faults)
			s := scene{t, launchDriver(t, pointAt(cmd, stack, faultyProxy(t, stack.LaunchEdge(), f)+"/gate")), stack, f}
			play(s, sharedScenarios)
			play(s, restScenarios)
		})
	}
}

// refund returns a new request that waits for a person.
func refund() request {
	return request{ID: sdk.NewID(), Tool: "refund", Args: json.RawMessage(`{"order":1042,"to":"报 \"x\""}`), ShowsLink: true}
}

func (s scene) do(op string, r request) scene {
	s.start(order{Op: op, Request: r})
	return s
}

// await skips the events on the way to one of this kind. It fails if the call ends in another.
func (s scene) await(kind string) event {
	s.Helper()
	for {
		e := receive(s.T, s.events)
		if e.Event == kind {
			return e
		}
		require.Contains(s, []string{"pending", "outage"}, e.Event, "waiting for %s: %+v", kind, e)
	}
}

func (s scene) pending() *approvaldv1.Approval { return s.stack.Get(s.await("pending").ID) }

func (s scene) fails(reason string) event {
	s.Helper()
	e := s.await("failed")
	require.Equal(s, reason, e.Reason, e.Message)
	return e
}

// allowAndSpend ends a call well.
func (s scene) allowAndSpend(approval *approvaldv1.Approval) {
	s.Helper()
	s.stack.Resolve(approval, allowOnce, "Go on.")
	done := s.await("done")
	assert.Equal(s, approval.GetId(), done.ID)
	assert.Equal(s, "Go on.", done.Note)
	assert.NotNil(s, s.stack.Get(done.ID).GetOutcome().GetConsumeTime())
}

func (s scene) crash() {
	s.stack.Kill()
	s.await("outage")
	s.stack.Start()
}

var sharedScenarios = []scenario{
	{"an allow is spent, and its id works once", func(s scene) {
		r := refund()
		r.Initiator = "ana"
		asked := s.do("ask", r).pending()
		assert.JSONEq(s, string(r.Args), asked.GetPresentation().GetPlugin().GetArguments())
		assert.Equal(s, []string{"ana"}, asked.GetPresentation().GetInitiators())
		s.allowAndSpend(asked)
		s.do("ask", r).fails("already-consumed")
		r.Args = json.RawMessage(`{}`)
		s.do("ask", r).fails("already-exists")
	}},
	{"a denial has the note", func(s scene) {
		asked := s.do("ask", request{Command: []string{"rm", "-r", "a b"}, Cwd: "/srv", ShowsLink: true}).pending()
		assert.Equal(s, "rm -r 'a b'", asked.GetPresentation().GetExec().GetCommand())
		assert.Equal(s, "/srv", asked.GetPresentation().GetExec().GetCwd())
		s.stack.Resolve(asked, deny, "Move it aside.")
		refused := s.fails("user")
		assert.Equal(s, "Move it aside.", refused.Note)
		assert.Equal(s, "denied by admin: Move it aside.", refused.Message)
	}},
	{"rules, the lack of a route and the deadline answer without a person", func(s scene) {
		assert.Regexp(s, `^[0-9a-hjkmnp-tv-z]{12}$`, s.do("ask", request{Tool: "search"}).await("done").ID)
		assert.Equal(s, "denied by rule no-drop: Archive it.", s.do("ask", request{Tool: "drop"}).fails("rule").Message)
		assert.Equal(s, "denied: no reviewer could be reached", s.do("ask", request{Tool: "pay"}).fails("no-route").Message)
		assert.Equal(s, "expired: nobody answered in time", s.do("ask", request{Tool: "pay", ShowsLink: true, TimeoutMs: 20}).fails("timeout").Message)
	}},
	{"a grant covers the same call, unless it is once only", func(s scene) {
		r := request{Tool: "label", Args: json.RawMessage(`{"id":1}`), ShowsLink: true}
		s.stack.Resolve(s.do("ask", r).pending(), approvaldv1.Decision_DECISION_ALLOW_ALWAYS, "")
		s.await("done")
		covered := s.stack.Get(s.do("ask", r).await("done").ID).GetOutcome()
		assert.Equal(s, approvaldv1.Reason_REASON_GRANT, covered.GetReason())
		assert.NotEmpty(s, covered.GetGrantId())
		r.OnceOnly = true
		asked := s.do("ask", r).pending()
		assert.ElementsMatch(s, []approvaldv1.Decision{allowOnce, deny}, asked.GetPresentation().GetDecisions())
		s.allowAndSpend(asked)
	}},
	{"a question returns its answer", func(s scene) {
		asked := s.do("ask", request{Question: "Which region?", Choices: []string{"eu", "us"}, ShowsLink: true}).pending()
		_, err := s.stack.Client("admin").Resolve(s.Context(), &approvaldv1.ResolveApprovalRequest{
			Id: asked.GetId(), Kind: asked.GetKind(), Decision: allowOnce, Answer: &approvaldv1.Answer{Choices: []string{"us"}},
		})
		require.NoError(s, err)
		assert.Equal(s, []string{"us"}, s.await("done").Choices)
	}},
	{"giving up withdraws", func(s scene) {
		asked := s.do("ask", refund()).pending()
		s.abort()
		s.fails("aborted")
		assert.Equal(s, approvaldv1.Reason_REASON_RUN_ABORTED, s.stack.Get(asked.GetId()).GetOutcome().GetReason())
	}},
	{"a lost reply to the request or to a wait keeps the one approval", func(s scene) {
		s.faults.Store(&fault{step: "request", act: loseReply})
		s.do("ask", request{Tool: "pay", ShowsLink: true}).pending()
		s.allowAndSpend(s.stack.AwaitPending(1)[0])

		s.faults.Store(&fault{step: "wait", act: func(func() error) error { return errLost }})
		asked := s.do("ask", refund()).pending()
		s.await("outage")
		assert.Equal(s, asked.GetId(), s.pending().GetId())
		s.allowAndSpend(asked)
	}},
	{"a lost reply to the consume fails", func(s scene) {
		s.faults.Store(&fault{step: "consume", act: loseReply})
		s.stack.Resolve(s.do("ask", refund()).pending(), allowOnce, "")
		assert.Contains(s, []string{"unconfirmed", "already-consumed"}, s.await("failed").Reason)
	}},
	{"a restart asks again, within a deadline that leaves time to escalate", func(s scene) {
		lifetime := func(a *approvaldv1.Approval) time.Duration {
			return a.GetExpireTime().AsTime().Sub(a.GetCreateTime().AsTime())
		}
		first := s.do("ask", request{Tool: "wire", ShowsLink: true}).pending()
		assert.Equal(s, 70*time.Minute, lifetime(first))
		s.crash()
		second := s.pending()
		assert.Equal(s, first.GetId(), second.GetPredecessorId())
		assert.Less(s, lifetime(second), lifetime(first))
		assert.Greater(s, lifetime(second), time.Hour)

		// So does one between the allow and its use.
		arrived, restarted := make(chan struct{}), make(chan struct{})
		s.faults.Store(&fault{step: "consume", act: func(func() error) error {
			close(arrived)
			<-restarted
			return errLost
		}})
		s.stack.Resolve(second, allowOnce, "")
		receive(s.T, arrived)
		s.stack.Restart()
		close(restarted)
		third := s.pending()
		assert.Equal(s, second.GetId(), third.GetPredecessorId())
		s.allowAndSpend(third)
	}},
	{"a submitted request is resumed later, across a restart, for that action only", func(s scene) {
		r := refund()
		assert.Equal(s, r.ID, s.do("submit", r).await("done").ID)
		s.do("wait", r).pending()
		s.abort()
		s.fails("aborted")
		s.do("wait", r).pending()
		s.crash()
		assert.Equal(s, r.ID, s.pending().GetId())
		s.abort()
		s.fails("aborted")

		s.stack.Resolve(s.stack.Get(r.ID), allowOnce, "")
		other := r
		other.Args = json.RawMessage(`{"order":1}`)
		s.do("wait", other).fails("binding-mismatch")
		s.do("wait", r).await("done")
		s.do("wait", r).fails("already-consumed")
		s.do("wait", refund()).fails("not-found")
		s.do("submit", request{Tool: "drop"}).fails("rule")
	}},
}

// restScenarios are about what the Go SDK does not have, and what can come between a client and edge.
var restScenarios = []scenario{
	{"only approvald's own word counts as a spent allow", func(s scene) {
		const allowed = `"status": "STATUS_ALLOWED", "createTime": "2030-01-01T00:00:00Z", "expireTime": "2030-01-01T00:10:00Z"`
		unspent := `{"approval": {"id": "$ID", ` + allowed + `}}`
		another := `{"approval": {"id": "another", "outcome": {"consumeTime": "2030-01-01T00:01:00Z"}, ` + allowed + `}}`
		for _, body := range []string{"", "{}", "null", "<html>Sign in</html>", unspent, another} {
			id := sdk.NewID()
			body = strings.ReplaceAll(body, "$ID", id)
			s.faults.Store(&fault{step: "consume", forge: func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }})
			s.do("ask", request{ID: id, Tool: "search"}).fails("unconfirmed")
		}
	}},
	{"approvald is told to withdraw an abandoned request only if the caller says so", func(s scene) {
		for _, wanted := range []bool{true, false} {
			sent := make(chan *approvaldv1.RequestApprovalRequest, 1)
			s.faults.Store(&fault{step: "request", forge: func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				parsed := new(approvaldv1.RequestApprovalRequest)
				assert.NoError(s, protojson.Unmarshal(body, parsed))
				sent <- parsed
				w.WriteHeader(http.StatusBadRequest)
			}})
			s.do("ask", request{Tool: "pay", WithdrawIfAbandoned: wanted}).await("failed")
			assert.Equal(s, wanted, (<-sent).GetWithdrawIfAbandoned())
		}
	}},
	{"a redirect is not followed", func(s scene) {
		s.faults.Store(&fault{step: "request", forge: func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		}})
		s.do("ask", request{Tool: "search"}).fails("bad-reply")
	}},
	{"a proxy's error is an outage", func(s scene) {
		s.faults.Store(&fault{step: "request", forge: func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "Bad gateway", http.StatusBadGateway) }})
		s.do("ask", request{Tool: "search"}).await("outage")
		s.await("done")
	}},
	{"a request is withdrawn by its id, with a note", func(s scene) {
		id := s.do("submit", refund()).await("done").ID
		s.start(order{Op: "withdraw", Request: request{ID: id}, Body: "Paid by card & closed."})
		s.await("done")
		assert.Equal(s, "Paid by card & closed.", s.stack.Get(id).GetOutcome().GetNote())
	}},
	{"webhooks are verified", verifiesWebhooks},
}
