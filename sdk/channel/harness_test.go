package channel

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/approvald/approvald/internal/teststack"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const configuration = `
reviewers:
  ana: {accounts: {memory: [a1]}}
channels:
  memory: {}
routes:
  - {reviewers: [ana], channels: [memory]}
`

var ana = Chat{ID: "a1"}

// memory is a platform that keeps what it is sent.
type memory struct {
	mu     sync.Mutex
	posted []Outgoing
	edited []Card
	inbox  Inbox
	// fail, if set, decides how a Post ends.
	fail func(Outgoing) (Receipt, error)
}

func (m *memory) Post(_ context.Context, message Outgoing) (Receipt, error) {
	m.mu.Lock()
	m.posted = append(m.posted, message)
	key, fail := fmt.Sprint("m", len(m.posted)), m.fail
	m.mu.Unlock()
	if fail != nil {
		return fail(message)
	}
	return Receipt{MessageKey: key}, nil
}

func (m *memory) Finalize(_ context.Context, _ Chat, _ Receipt, card Card) (Finalization, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.edited = append(m.edited, card)
	return Replaced, nil
}

func (m *memory) Listen(ctx context.Context, inbox Inbox) error {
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
	env   *Env
}

func newRig(t *testing.T, language Language, options ...grpc.DialOption) *rig {
	t.Parallel()
	r := &rig{T: t, memory: &memory{}, stack: teststack.New(t, teststack.Options{Config: configuration})}
	r.env = &Env{Log: zap.NewNop(), Metrics: prometheus.NewRegistry()}
	client, err := sdk.Dial(sdk.Config{Addr: r.stack.Addr, Token: r.stack.Token("channel-memory"), DialOptions: options})
	require.NoError(t, err)
	worker := Worker{Platform: "memory", Language: language, Open: func(context.Context, *Env) (Channel, error) { return r.memory, nil }}
	ended := make(chan error)
	go func() { ended <- newRuntime(worker, r.env, client).run(t.Context()) }()
	t.Cleanup(func() {
		assert.NoError(t, <-ended)
		client.Close()
	})
	r.await("the worker to listen", func() bool { return r.inbox != nil })
	return r
}

func (r *rig) await(what string, condition func() bool) {
	r.Helper()
	teststack.Await(r, what, func() (met bool) {
		r.locked(func() { met = condition() })
		return met
	})
}

func (r *rig) awaitPost(what string, matches func(Outgoing) bool) (found Outgoing) {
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
func (r *rig) ask() Card {
	r.Helper()
	id := r.stack.Open(sdk.Command("/srv", "touch", sdk.NewID())).GetId()
	return r.awaitPost("the card", func(o Outgoing) bool { return o.Card.Approval.GetId() == id }).Card
}

// say returns the replies to a message. A chat keeps its order, so they are all in once a later /id has its own.
func (r *rig) say(message Message) string {
	r.Helper()
	event, marker := new(int), new(int)
	message.Event = event
	r.inbox.Message(r.Context(), message)
	r.inbox.Message(r.Context(), Message{Chat: message.Chat, SenderID: message.SenderID, Text: "/id", Event: marker})
	r.awaitPost("the reply to /id", func(o Outgoing) bool { return o.Answers == marker })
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
