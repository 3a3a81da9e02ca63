package channeltest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/sdk/channel"
)

// Requests of the agents "both", "solo" and "group" go to both reviewers, to ana alone, and to the channel
// that has a shared chat. Those of "votes" need both reviewers.
const configuration = `
reviewers:
  ana: {accounts: {%[1]s: [%[2]q], %[1]s/group: [%[2]q]}}
  ben: {accounts: {%[1]s: [%[3]q]}}
channels:
  %[1]s: {}
  %[1]s/group: {chats: [%[4]q]}
routes:
  - {match: {agents: [solo]}, reviewers: [ana], channels: [%[1]s]}
  - {match: {agents: [group]}, reviewers: [ana], channels: [%[1]s/group]}
  - {match: {agents: [votes]}, reviewers: [ana, ben], channels: [%[1]s], approvals: 2}
  - {match: {agents: [both]}, reviewers: [ana, ben, cleo], channels: [%[1]s]}
`

// world is one test's approvald, platform and people.
type world struct {
	*testing.T
	Platform
	subject            Subject
	approvald          *service
	admin              *sdk.Client
	ana, ben, stranger channel.Chat
	// channel is the one that startWorker serves.
	channel string
}

func newWorld(t *testing.T, subject Subject, program string) *world {
	people := subject.People
	w := &world{
		T: t, Platform: subject.New(t), subject: subject, channel: subject.Name,
		ana: channel.Chat{ID: people[0]}, ben: channel.Chat{ID: people[1]}, stranger: channel.Chat{ID: people[2]},
	}
	w.approvald = startService(t, program, fmt.Sprintf(configuration, subject.Name, people[0], people[1], cmp.Or(subject.SharedChat, "unused")))
	w.admin = w.approvald.admin
	return w
}

// startWorker returns once one more worker is attached.
func (w *world) startWorker() *process {
	w.Helper()
	before := w.status().GetWorkers()
	cmd := w.Worker()
	state := w.approvald.state
	// As `approvalctl up` would.
	cmd.Env = append(cmd.Environ(), "APPROVALD_STATE_DIR="+string(state), "APPROVALD_CHANNEL="+w.channel, "APPROVALD_CHANNEL_LANGUAGE=en",
		"APPROVALD_ADDR=unix:"+state.Path("approvald.sock"), "APPROVALD_TOKEN_FILE="+state.TokenFile(settings.ChannelTokenName(w.channel)))
	worker := launch(w.T, cmd)
	await(w, "the worker to attach", func() bool {
		require.False(w, worker.exited(), "the worker exited")
		return slices.ContainsFunc(w.status().GetWorkers(), func(now *pb.WorkerStatus) bool {
			return !slices.ContainsFunc(before, func(old *pb.WorkerStatus) bool { return old.GetId() == now.GetId() })
		})
	})
	return worker
}

func (w *world) status() *pb.ChannelStatus {
	resp, _ := pb.NewChannelServiceClient(w.admin.Conn()).ListChannels(w.Context(), &pb.ListChannelsRequest{})
	for _, status := range resp.GetChannels() {
		if status.GetName() == w.channel {
			return status
		}
	}
	return nil
}

// awaitIdle waits until everything that approvald has to send has been sent and recorded.
func (w *world) awaitIdle() {
	w.Helper()
	await(w, "the backlog to empty", func() bool {
		status := w.status()
		return status != nil && status.GetBacklog() == 0
	})
}

func (w *world) ask(agent, id string) *pb.Approval {
	w.Helper()
	return w.askFor(agent, id, "touch "+id[:min(len(id), 12)], time.Hour)
}

func (w *world) askFor(agent, id, command string, timeout time.Duration) *pb.Approval {
	w.Helper()
	resp, err := w.admin.Approvals().RequestApproval(w.Context(), &pb.RequestApprovalRequest{
		Id: id, Timeout: durationpb.New(timeout),
		Action: &pb.Action{AgentId: agent, Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: command}}},
	})
	require.NoError(w, err)
	require.Equal(w, pb.DeliveryRoute_DELIVERY_ROUTE_FORWARDER, resp.GetRoute(), "an attached worker is a route")
	return resp.GetApproval()
}

// about returns the messages that hold all of the texts. A channel may wrap lines, so white space is ignored.
func (w *world) about(chat channel.Chat, texts ...string) []Message {
	return slices.DeleteFunc(slices.Clone(w.Messages(chat)), func(message Message) bool { return !holds(message.Text, texts...) })
}

func holds(text string, wanted ...string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return !slices.ContainsFunc(wanted, func(part string) bool { return !strings.Contains(squeeze(text), squeeze(part)) })
}

// card is a request as a person sees it.
type card struct {
	Message
	chat channel.Chat
}

func (c card) allow() string { return c.Buttons[0] }
func (c card) deny() string  { return c.Buttons[len(c.Buttons)-1] }

// awaitCard waits until a chat has n cards with buttons for an approval, and returns the last.
func (w *world) awaitCard(chat channel.Chat, id string, n int) card {
	w.Helper()
	var live []Message
	await(w, fmt.Sprintf("card %d for %s in chat %s", n, id, chat.ID), func() bool {
		live = w.liveCards(chat, id)
		return len(live) >= n
	})
	return card{live[n-1], chat}
}

func (w *world) liveCards(chat channel.Chat, id string) []Message {
	return slices.DeleteFunc(w.about(chat, id), func(message Message) bool { return len(message.Buttons) == 0 })
}

// Say types a command as the platform's people do.
func (w *world) Say(senderID string, chat channel.Chat, text string, quoting *Message) {
	if quoting == nil {
		text = w.spell(text)
	}
	w.Platform.Say(senderID, chat, text, quoting)
}

func (w *world) spell(text string) string {
	if command, found := strings.CutPrefix(text, "/"); found {
		return cmp.Or(w.subject.CommandPrefix, "/") + command
	}
	return text
}

func (w *world) press(who channel.Chat, on card, data string) {
	w.Press(who.ID, on.chat, on.Message, data)
}

// awaitTold waits until a person has read the texts, in one alert or in one message of the chat.
func (w *world) awaitTold(who, chat channel.Chat, texts ...string) {
	w.Helper()
	await(w, fmt.Sprintf("%s to be told %q", who.ID, texts), func() bool { return w.timesTold(who, chat, texts...) > 0 })
}

func (w *world) timesTold(who, chat channel.Chat, texts ...string) int {
	alerts := slices.DeleteFunc(slices.Clone(w.Alerts(who.ID)), func(alert string) bool { return !holds(alert, texts...) })
	return len(alerts) + len(w.about(chat, texts...))
}

// awaitOutcome waits until the chat shows the outcome and, where cards can be edited, no button is left.
func (w *world) awaitOutcome(chat channel.Chat, id string, outcome chattext.Phrase, details ...string) {
	w.Helper()
	await(w, fmt.Sprintf("chat %s to show %s as %q", chat.ID, id, opening(outcome)), func() bool {
		return len(w.about(chat, append(details, id, opening(outcome))...)) > 0 && (!w.subject.Edits || len(w.liveCards(chat, id)) == 0)
	})
}

func (w *world) awaitSettled(id string) *pb.Approval {
	w.Helper()
	var approval *pb.Approval
	await(w, id+" to be settled", func() bool {
		approval = w.approvald.get(id)
		return approval.GetStatus() != pb.Status_STATUS_PENDING
	})
	return approval
}

func (w *world) requirePending(id string) {
	w.Helper()
	require.Equal(w, pb.Status_STATUS_PENDING, w.approvald.get(id).GetStatus())
}

// opening returns a phrase up to its first punctuation, which a channel's markup might escape.
func opening(phrase chattext.Phrase) string {
	text := phrase.In("en")
	if end := strings.IndexAny(text, ".,:%"); end >= 0 {
		return text[:end]
	}
	return text
}
