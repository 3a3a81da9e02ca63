package channel_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/test/internal/teststack"
)

const configuration = `
reviewers:
  ana: {accounts: {memory: [a1]}}
channels:
  memory: {}
routes:
  - {reviewers: [ana], channels: [memory]}
`

const deny = pb.Decision_DECISION_DENY

var ana = channel.Chat{ID: "a1"}

// memory is a platform that keeps what it is sent.
type memory struct {
	mu     sync.Mutex
	posted []channel.Outgoing
	edited []channel.Card
	inbox  channel.Inbox
	// fail, if set, decides how a Post ends.
	fail func(channel.Outgoing) (channel.Receipt, error)
}

func (m *memory) Post(_ context.Context, message channel.Outgoing) (channel.Receipt, error) {
	m.mu.Lock()
	m.posted = append(m.posted, message)
	key, fail := fmt.Sprint("m", len(m.posted)), m.fail
	m.mu.Unlock()
	if fail != nil {
		return fail(message)
	}
	return channel.Receipt{MessageKey: key}, nil
}

func (m *memory) Finalize(_ context.Context, _ channel.Chat, _ channel.Receipt, card channel.Card) (channel.Finalization, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.edited = append(m.edited, card)
	return channel.Replaced, nil
}

func (m *memory) Listen(ctx context.Context, inbox channel.Inbox) error {
	m.locked(func() { m.inbox = inbox })
	<-ctx.Done()
	return ctx.Err()
}

func (m *memory) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

// rig is the runtime, in this process, between a real approvald and a memory.
type rig struct {
	*testing.T
	*memory
	stack *teststack.Stack
	env   *channel.Env
}

// environment is held while a worker reads its settings, because the tests share one environment.
var environment sync.Mutex

// newRig starts a worker. If there is an interceptor, it sees the worker's unary calls on their way to approvald.
func newRig(t *testing.T, language channel.Language, interceptors ...grpc.UnaryClientInterceptor) *rig {
	t.Parallel()
	r := &rig{T: t, memory: &memory{}, stack: teststack.New(t, teststack.Options{Config: configuration})}
	addr := r.stack.Addr
	if len(interceptors) > 0 {
		addr = startProxy(t, r.stack, interceptors)
	}
	r.run(language, map[string]string{"APPROVALD_ADDR": addr, "APPROVALD_TOKEN": r.stack.Token("channel-memory"), "APPROVALD_LOG_LEVEL": "error"})
	r.await("the worker to listen", func() bool { return r.inbox != nil })
	return r
}

// run returns once the worker has read its settings.
func (r *rig) run(language channel.Language, settings map[string]string) {
	environment.Lock()
	defer environment.Unlock()
	for name, value := range settings {
		require.NoError(r, os.Setenv(name, value))
		defer os.Unsetenv(name)
	}
	opened, ended := make(chan *channel.Env), make(chan error)
	worker := channel.Worker{Platform: "memory", Language: language, Open: func(_ context.Context, env *channel.Env) (channel.Channel, error) {
		opened <- env
		return r.memory, nil
	}}
	go func() { ended <- channel.Run(r.Context(), worker) }()
	select {
	case r.env = <-opened:
		r.Cleanup(func() { assert.NoError(r, <-ended) })
	case err := <-ended:
		r.Fatalf("the worker did not start: %v", err)
	}
}

func (r *rig) await(what string, condition func() bool) {
	r.Helper()
	teststack.Await(r, what, func() (met bool) {
		r.locked(func() { met = condition() })
		return met
	})
}

func (r *rig) awaitPost(what string, matches func(channel.Outgoing) bool) (found channel.Outgoing) {
	r.Helper()
	r.await(what, func() bool {
		i := slices.IndexFunc(r.posted, matches)
		if i >= 0 {
			found = r.posted[i]
		}
		return i >= 0
	})
	return found
}

// ask returns the new approval's card.
func (r *rig) ask() channel.Card {
	r.Helper()
	id := r.stack.Open(sdk.Command("/srv", "touch", sdk.NewID())).GetId()
	return r.awaitPost("the card", func(o channel.Outgoing) bool { return o.Card.Approval.GetId() == id }).Card
}

// say returns the replies to a message. A chat keeps its order, so they are all in once a later /id has its own.
func (r *rig) say(message channel.Message) string {
	r.Helper()
	event, marker := new(int), new(int)
	message.Event = event
	r.inbox.Message(r.Context(), message)
	r.inbox.Message(r.Context(), channel.Message{Chat: message.Chat, SenderID: message.SenderID, Text: "/id", Event: marker})
	r.awaitPost("the reply to /id", func(o channel.Outgoing) bool { return o.Answers == marker })
	var replies []string
	r.locked(func() {
		for _, posted := range r.posted {
			if posted.Answers == event {
				replies = append(replies, posted.Card.Text())
			}
		}
	})
	return strings.Join(replies, "\n")
}

func (r *rig) status() *pb.ChannelStatus {
	admin := r.stack.Client("admin")
	defer admin.Close()
	resp, err := pb.NewChannelServiceClient(admin.Conn()).ListChannels(r.Context(), &pb.ListChannelsRequest{})
	require.NoError(r, err)
	return resp.GetChannels()[0]
}

func (r *rig) awaitIdle() {
	r.Helper()
	teststack.Await(r, "the backlog to empty", func() bool { return r.status().GetBacklog() == 0 })
}
