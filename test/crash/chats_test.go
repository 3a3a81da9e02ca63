package crash_test

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

// Each reviewer has an agent and a route of their own, which keeps every chat within its platform's rate limit.
const chatReviewers = 40

type chats struct {
	telegram *faketelegram.Server
	qq       *fakeqq.Server
	users    []*faketelegram.User

	mu      sync.Mutex
	presses map[*call]*faketelegram.Press
}

func newChats(t *testing.T) *chats {
	c := &chats{telegram: faketelegram.New(t), qq: fakeqq.Start(t), presses: map[*call]*faketelegram.Press{}}
	for i := range chatReviewers {
		c.users = append(c.users, c.telegram.User(int64(1000+i), fmt.Sprint("reviewer", i)))
	}
	return c
}

func (c *chats) config() string {
	var reviewers, routes strings.Builder
	for _, user := range c.users {
		fmt.Fprintf(&reviewers, "  %s: {accounts: {telegram: %d, qq: %[1]s}}\n", user.Name, user.ID)
		fmt.Fprintf(&routes, "  - {match: {agents: %s}, reviewers: %[1]s, channels: [telegram, qq]}\n", user.Name)
	}
	return fmt.Sprintf("channels: {telegram: {}, qq: {}}\nreviewers:\n%sroutes:\n%s", &reviewers, routes.String()+teamRoute)
}

// runInChats is run for a request that goes to one reviewer's two chats, who taps whichever cards arrive.
func (r *race) runInChats(user *faketelegram.User) {
	r.requester, r.action.AgentId = r.device, user.Name
	if r.open(time.Minute) == nil {
		return
	}
	var onTelegram, onQQ func()
	for giveUp := now() + r.upTo(2*time.Second); now() < giveUp && (onTelegram == nil || onQQ == nil); time.Sleep(retryPause) {
		onTelegram, onQQ = r.telegramTap(user), r.qqTap(user.Name)
	}
	moves := slices.DeleteFunc([]func(){onTelegram, onQQ}, func(tap func()) bool { return tap == nil || r.oneIn(4) })
	// A tap has the longer way, so the others wait a little.
	pause, rivals := r.upTo(150*time.Millisecond), r.rivals()
	together(append(moves, func() {
		time.Sleep(pause)
		together(rivals...)
	})...)
	r.use()
}

var labels = map[pb.Status]string{allowed: "Allow once", denied: "Deny"}

// tap notes a press. It has no clear reply, and may be taken up long after, by the next worker.
func (r *race) tap(channel string, wants pb.Status) *call {
	c := &call{verb: resolve, id: r.id, via: channel, tag: channel, wants: wants, began: now(), ended: now(), unclear: true}
	r.history.add(c)
	return c
}

func (r *race) telegramTap(user *faketelegram.User) func() {
	wants := pick(r.random, []pb.Status{allowed, denied})
	for _, card := range user.Chat.Messages() {
		if card.Live() && strings.Contains(card.Text, r.id) {
			return func() {
				r.chats.mu.Lock()
				defer r.chats.mu.Unlock()
				tap := r.tap(telegram, wants)
				r.chats.presses[tap] = user.Press(card, labels[wants])
			}
		}
	}
	return nil
}

func (r *race) qqTap(user string) func() {
	wants := pick(r.random, []pb.Status{allowed, denied})
	for _, card := range r.chats.qq.Messages(fakeqq.Private(user)) {
		if len(card.Buttons) > 0 && card.Contains(r.id) {
			return func() {
				r.tap(qq, wants)
				r.chats.qq.Press(card, user, labels[wants])
			}
		}
	}
	return nil
}

// awaitDeliveries waits until approvald owes the chats nothing more.
func (c *cluster) awaitDeliveries() {
	channels := pb.NewChannelServiceClient(c.Client("admin").Conn())
	teststack.Await(c.t, "the chats' backlog to empty", func() bool {
		list, err := channels.ListChannels(context.Background(), &pb.ListChannelsRequest{})
		require.NoError(c.t, err)
		return !slices.ContainsFunc(list.GetChannels(), func(channel *pb.ChannelStatus) bool { return channel.GetBacklog() > 0 })
	})
}

var (
	idInText = regexp.MustCompile(`race-\d+-\d+-end`)
	outcomes = map[string]pb.Status{"Allowed": allowed, "Denied": denied, "Expired": expired, "Cancelled": cancelled}
)

// readChats puts what the chats show in the history. Only the ledger knows which cards' receipts got through.
func (c *cluster) readChats() {
	if c.State.UsesDatabase() {
		c.MustCtl("ledger", "copy", "--to", "sqlite")
	}
	ledger, err := sql.Open("sqlite3", "file:"+c.State.Path("ledger.db")+"?mode=ro")
	require.NoError(c.t, err)
	defer ledger.Close()
	var integrity string
	require.NoError(c.t, ledger.QueryRow(`PRAGMA integrity_check`).Scan(&integrity))
	require.Equal(c.t, "ok", integrity)

	add := func(channel, text, receipt string, live bool) {
		m := message{channel: channel, id: idInText.FindString(text), live: live}
		require.NoError(c.t, ledger.QueryRow(`SELECT count(*) > 0 FROM operator_approval_deliveries
			WHERE approval_id = ? AND ? IN (message_key, nullif(locator_json, '') ->> 'message_id')`, m.id, receipt).Scan(&m.recorded))
		for word, status := range outcomes {
			if m.id != "" && strings.Contains(text, word) {
				m.outcome = status
			}
		}
		c.history.messages = append(c.history.messages, m)
	}
	for _, m := range c.chats.telegram.Messages() {
		add(telegram, m.Text, fmt.Sprintf("%d:%d:%d", c.chats.telegram.BotID, m.Chat.ID, m.ID), m.Live())
	}
	for _, m := range c.chats.qq.AllMessages() {
		add(qq, m.Text, m.ID, len(m.Buttons) > 0)
	}
	for tap, press := range c.chats.presses {
		if strings.Contains(press.AnswerSoFar().Text, "Recorded") {
			tap.unclear, tap.won, tap.ended = false, true, now()
		}
	}
}
