// Package chats_test answers approvals from several surfaces at once: two Telegram bots, QQ, the page and the terminal.
package chats_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

const config = `
reviewers:
  ana: {accounts: {telegram: 42, telegram/ops: 42, qq: OPENID_A}}
  ben: {accounts: {telegram: 43}}
channels: {telegram: {}, telegram/ops: {}, qq: {}}
routes:
  - {match: {agents: [racer]}, reviewers: [ana, ben], channels: [telegram]}
  - {reviewers: [ana], channels: [telegram, telegram/ops, qq]}
`

const anaOnQQ = "OPENID_A"

// office is approvald with a worker for each of its three channels.
type office struct {
	*teststack.Stack
	t                  *testing.T
	ana, anaOnOps, ben *faketelegram.User
	qq                 *fakeqq.Server
}

func open(t *testing.T) *office {
	t.Parallel()
	main, ops := faketelegram.New(t), faketelegram.New(t)
	o := &office{
		Stack: teststack.New(t, teststack.Options{Config: config, Env: []string{"APPROVALD_CHANNEL_LANGUAGE=en"}}), t: t,
		ana: main.User(42, "Ana"), anaOnOps: ops.User(42, "Ana"), ben: main.User(43, "Ben"), qq: fakeqq.Start(t),
	}
	o.StartProcess("approval-telegram", main.Env())
	o.StartProcess("approval-telegram", append(ops.Env(), "APPROVALD_CHANNEL=telegram/ops"))
	o.StartProcess("approval-qq", o.qq.Env())
	main.WaitPolling()
	ops.WaitPolling()
	o.qq.WaitOnline()
	return o
}

// page returns Ana's browser, as edge sees it.
func (o *office) page() *gatewaytest.Client {
	invite, err := o.Client("admin").Admin().CreateInvite(o.t.Context(), &approvaldv1.CreateInviteRequest{Reviewer: "ana"})
	require.NoError(o.t, err)
	edge := o.StartEdge()
	options := gatewaytest.Page(gatewaytest.NewDevice(), edge.URL, map[string]string{"bootstrapToken": invite.GetCode()})
	return edge.Connect(options)
}

func answerOnPage(page *gatewaytest.Client, id, decision, note string) gatewaytest.Value {
	return page.Bridge("ApprovalService/ResolveApproval", gatewaytest.Params{"id": id, "kind": "KIND_EXEC", "decision": decision, "note": note})
}

// ask returns once the request is pending. Its result is what the agent gets.
func (o *office) ask(agent *sdk.Client, id string, argv ...string) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := agent.Ask(o.t.Context(), sdk.Request{ID: id, Action: sdk.Command("/srv", argv...)})
		result <- err
	}()
	o.ana.Chat.WaitFor("ID: " + id)
	return result
}

func cardOf(user *faketelegram.User, id string) faketelegram.Message {
	return user.Chat.WaitFor("ID: " + id)
}

func (o *office) exportedHistory() map[string]*approvaldv1.Outcome {
	var history approvaldv1.ListHistoryResponse
	require.NoError(o.t, protojson.Unmarshal([]byte(o.MustCtl("history", "--json")), &history))
	outcomes := map[string]*approvaldv1.Outcome{}
	for _, approval := range history.GetApprovals() {
		outcomes[approval.GetId()] = approval.GetOutcome()
	}
	return outcomes
}

func TestOneReviewerAnswersThroughTwoBotsAndQQ(t *testing.T) {
	o := open(t)
	agent := o.Client("agent")
	results := []<-chan error{o.ask(agent, "job-1", "rm", "a.tmp"), o.ask(agent, "job-2", "rm", "b.tmp"), o.ask(agent, "job-3", "rm", "c.tmp")}

	assert.Contains(t, o.ana.Press(cardOf(o.ana, "job-1"), "Allow once").Answer().Text, "Recorded")
	assert.Contains(t, o.anaOnOps.Press(cardOf(o.anaOnOps, "job-2"), "Allow once").Answer().Text, "Recorded")
	o.qq.Press(o.qq.WaitMessage(fakeqq.Private(anaOnQQ), "job-3"), anaOnQQ, "Allow once")

	for i, surface := range []string{"telegram", "telegram/ops", "qq"} {
		id, by := fmt.Sprint("job-", i+1), "ana ("+surface+")"
		assert.NoError(t, <-results[i])
		assert.Contains(t, cardOf(o.ana, id).WaitRetired().Text, by)
		assert.Contains(t, cardOf(o.anaOnOps, id).WaitRetired().Text, by)
		o.qq.WaitMessage(fakeqq.Private(anaOnQQ), id, "Allowed once", by)
	}
}

func TestADenyNoteReachesTheAgentUnchangedFromEverySurface(t *testing.T) {
	o := open(t)
	const note = "use an upsert"
	agent, page := o.Client("agent"), o.page()
	for surface, deny := range map[string]func(id string){
		"page":         func(id string) { answerOnPage(page, id, "DECISION_DENY", note) },
		"terminal":     func(id string) { o.MustCtl("deny", id, "--note", note) },
		"api":          func(id string) { o.Resolve(o.Get(id), approvaldv1.Decision_DECISION_DENY, note) },
		"telegram":     func(id string) { o.ana.Reply(cardOf(o.ana, id), note) },
		"telegram/ops": func(id string) { o.anaOnOps.Send("/approve " + id + " deny " + note) },
		"qq":           func(id string) { o.qq.Say(fakeqq.Private(anaOnQQ), anaOnQQ, "/approve "+id+" deny "+note) },
	} {
		id := "via." + strings.ReplaceAll(surface, "/", "-") + ".1"
		result := o.ask(agent, id, "psql", "-c", "DELETE FROM rides")
		deny(id)
		refusal, refused := errors.AsType[*sdk.RefusedError](<-result)
		require.True(t, refused, surface)
		assert.Equal(t, note, refusal.Note(), surface)
		kept := o.exportedHistory()[id]
		assert.Equal(t, note, kept.GetNote(), surface)
		assert.Equal(t, surface, kept.GetResolver().GetSurface())
	}
}

func TestALateTapIsToldWhoWonOnThePage(t *testing.T) {
	o := open(t)
	page := o.page()
	result := o.ask(o.Dial(o.NewAgentToken("racer")), "deploy", "make", "deploy")
	card := cardOf(o.ben, "deploy")

	answerOnPage(page, "deploy", "DECISION_ALLOW_ONCE", "")
	told := o.ben.Press(card, "Deny").Answer()

	require.NoError(t, <-result)
	outcome := o.exportedHistory()["deploy"]
	assert.Equal(t, "ana", outcome.GetResolver().GetName())
	assert.Equal(t, "page", outcome.GetResolver().GetSurface())
	at := outcome.GetResolveTime().AsTime().Local().Format("15:04:05")
	assert.True(t, told.Alert)
	for _, text := range []string{told.Text, card.WaitRetired().Text, cardOf(o.ana, "deploy").WaitRetired().Text} {
		assert.Contains(t, text, "Allowed once")
		assert.Contains(t, text, "ana (page)")
		assert.Contains(t, text, at)
	}
}

func TestThePageAndTelegramAnsweringAtOnceGiveOneWinner(t *testing.T) {
	o := open(t)
	page, agent := o.page(), o.Dial(o.NewAgentToken("racer"))
	for round := range 4 {
		id := fmt.Sprint("race-", round)
		result := o.ask(agent, id, "make", id)
		card := cardOf(o.ben, id)

		tap := o.ben.Press(card, "Deny")
		if round == 0 {
			tap.Answer() // the page has the shorter path, so make sure that it loses once
		}
		onPage := answerOnPage(page, id, "DECISION_ALLOW_ONCE", "")

		winner, tapIsTold := "ben (telegram)", "Recorded"
		pageWon := onPage.Get("applied") == true
		if pageWon {
			winner, tapIsTold = "ana (page)", "Already settled"
		}
		assert.Equal(t, pageWon, <-result == nil)
		assert.Equal(t, winner, fmt.Sprintf("%s (%s)", onPage.Str("approval.outcome.resolver.name"), onPage.Str("approval.outcome.resolver.surface")))
		assert.Contains(t, tap.Answer().Text, tapIsTold)
		assert.Contains(t, tap.Answer().Text, winner)
		assert.Contains(t, card.WaitRetired().Text, winner)
		assert.Contains(t, cardOf(o.ana, id).WaitRetired().Text, winner)
	}
}
