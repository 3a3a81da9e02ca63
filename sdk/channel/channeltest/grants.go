package channeltest

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
)

// run makes a request that grants can answer.
func (w *world) run(agent, id, session, command string) *pb.Approval {
	w.Helper()
	resp, err := w.admin.Approvals().RequestApproval(w.Context(), &pb.RequestApprovalRequest{
		Id: id, UseGrants: true,
		Action: &pb.Action{AgentId: agent, SessionKey: session, Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: command, Cwd: "/srv/shop"}}},
	})
	require.NoError(w, err)
	return resp.GetApproval()
}

func (w *world) grants() []*pb.Grant {
	w.Helper()
	resp, err := w.admin.Grants().ListGrants(w.Context(), &pb.ListGrantsRequest{})
	require.NoError(w, err)
	return resp.GetGrants()
}

// awaitChoices waits for the nth message in ana's chat that offers the choice of a grant.
func (w *world) awaitChoices(id string, n int) card {
	w.Helper()
	var found []Message
	await(w, "the choices for "+id, func() bool {
		found = w.about(w.ana, chattext.ChooseGrant.In("en"), id)
		return len(found) >= n
	})
	return card{found[n-1], w.ana}
}

// openChoices presses Allow always on ana's card.
func (w *world) openChoices(id string) card {
	w.Helper()
	if !w.subject.GrantChoices {
		w.Skip("the worker does not set GrantChoices")
	}
	request := w.awaitCard(w.ana, id, 1)
	for _, data := range request.Buttons {
		if strings.HasPrefix(data, "g1:") {
			w.press(w.ana, request, data)
		}
	}
	choices := w.awaitChoices(id, 1)
	require.Len(w, choices.Buttons, 3, "this session, this project, and the exact grant")
	return choices
}

func eachChoiceGrantsWhatItsWordsSay(w *world) {
	w.startWorker()
	for i, reach := range []struct {
		subcommand              string
		otherArgs, otherSession bool
	}{{"test", true, false}, {"vet", true, true}, {"build", false, false}} {
		id, command := "job"+reach.subcommand, "go "+reach.subcommand
		suggestion := w.run("solo", id, "s1", command+" ./cart").GetPresentation().GetGrantOffer().GetSuggestion()
		require.NotEmpty(w, suggestion.GetSessionSummary())
		choices := w.openChoices(id)
		assert.True(w, holds(choices.Text, suggestion.GetSessionSummary(), suggestion.GetProjectSummary()), "the words come first")
		w.requirePending(id)

		w.press(w.ana, choices, choices.Buttons[i])

		assert.Equal(w, pb.Decision_DECISION_ALLOW_ALWAYS, w.awaitSettled(id).GetOutcome().GetDecision())
		w.awaitOutcome(w.ana, id, chattext.AllowedAlways, "ana")
		covered := func(probe, session, arguments string) bool {
			return w.run("solo", fmt.Sprint(probe, i), session, command+arguments).GetStatus() == pb.Status_STATUS_ALLOWED
		}
		assert.True(w, covered("same", "s1", " ./cart"))
		assert.Equal(w, reach.otherArgs, covered("args", "s1", " ./pay"), command)
		assert.Equal(w, reach.otherSession, covered("session", "s2", " ./pay"), command)
	}
}

func aForgedOrStaleChoiceGrantsNothing(w *world) {
	w.startWorker()
	w.run("solo", "job1", "s1", "go test ./cart")
	choices := w.openChoices("job1")
	refusals := func() int {
		return w.timesTold(w.ana, w.ana, opening(chattext.InvalidButton)) + w.timesTold(w.ana, w.ana, opening(chattext.ChooseAgain))
	}

	w.press(w.ana, choices, strings.Replace(choices.Buttons[0], "g1:s:", "g1:p:", 1))
	await(w, "the session's code to be refused for the project", func() bool { return refusals() > 0 })
	w.requirePending("job1")
	w.approvald.resolve(w.approvald.get("job1"), pb.Decision_DECISION_DENY, "")
	w.press(w.ana, choices, choices.Buttons[1])
	w.awaitTold(w.ana, w.ana, opening(chattext.AlreadySettled))

	assert.Empty(w, w.grants())
}

func aTypedChoiceNeedsItsWordsAndAllowAlwaysStaysExact(w *world) {
	w.startWorker()
	w.run("solo", "job1", "s1", "go test ./cart")
	w.Say(w.ana.ID, w.ana, "/approve job1 allow-always", nil)
	w.awaitSettled("job1")
	require.Equal(w, pb.Status_STATUS_PENDING, w.run("solo", "job2", "s1", "go test ./pay").GetStatus())

	w.Say(w.ana.ID, w.ana, "/approve job2 project", nil)
	choices := w.awaitChoices("job2", 1)
	w.requirePending("job2")
	// The code is in the buttons or, where there are none, in the text.
	code := regexp.MustCompile(`(?:g1:p:|project-)(\w{6})`).FindStringSubmatch(strings.Join(choices.Buttons, " ") + " " + choices.Text)
	require.NotNil(w, code)
	w.Say(w.ana.ID, w.ana, "/approve job2 project-"+code[1]+" keep them fast", nil)

	assert.Equal(w, "keep them fast", w.awaitSettled("job2").GetOutcome().GetNote())
	assert.Equal(w, pb.Status_STATUS_ALLOWED, w.run("solo", "job3", "s2", "go test ./...").GetStatus())
}

func grantsAreListedAndRevokedOnlyByTheirReviewers(w *world) {
	w.startWorker()
	w.approvald.resolve(w.run("solo", "job1", "s1", "touch oldest"), pb.Decision_DECISION_ALLOW_ALWAYS, "")
	oldest := w.grants()[0].GetId()
	for i := range 5 {
		w.approvald.resolve(w.run("solo", fmt.Sprint("more", i), "s1", fmt.Sprint("touch newer", i)), pb.Decision_DECISION_ALLOW_ALWAYS, "")
	}

	w.Say(w.ben.ID, w.ben, "/grants", nil)
	w.awaitTold(w.ben, w.ben, opening(chattext.NoGrants))
	w.Say(w.ben.ID, w.ben, "/grants revoke "+oldest, nil)
	w.awaitTold(w.ben, w.ben, opening(chattext.GrantNotFound))
	w.Say(w.stranger.ID, w.stranger, "/grants", nil)
	w.awaitTold(w.stranger, w.stranger, opening(chattext.NotAReviewer))

	w.Say(w.ana.ID, w.ana, "/grants", nil)
	title := chattext.GrantsTitle.In("en")
	w.awaitTold(w.ana, w.ana, title, "newer0", "newer4")
	if !w.subject.GrantChoices {
		w.Say(w.ana.ID, w.ana, "/grants revoke "+oldest, nil)
	} else {
		page := card{w.about(w.ana, title, "newer0")[0], w.ana}
		require.Len(w, page.Buttons, 6, "five to revoke, and one for the older")
		w.press(w.ana, page, page.Buttons[5])
		w.awaitTold(w.ana, w.ana, title, "touch oldest")
		page = card{w.about(w.ana, title, "touch oldest")[0], w.ana}
		w.press(w.ana, page, page.Buttons[0])
	}
	w.awaitTold(w.ana, w.ana, opening(chattext.GrantRevoked), oldest)
	assert.Equal(w, pb.Status_STATUS_PENDING, w.run("solo", "job2", "s1", "touch oldest").GetStatus())
	assert.Len(w, w.grants(), 5)
}

func aGroupIsShownNoGrants(w *world) {
	if w.subject.SharedChat == "" {
		w.Skip("the channel has no shared chats")
	}
	w.channel += "/group"
	group := channel.Chat{ID: w.subject.SharedChat, Shared: true}
	w.startWorker()
	w.approvald.resolve(w.run("group", "job1", "s1", "touch report"), pb.Decision_DECISION_ALLOW_ALWAYS, "")

	w.Say(w.ana.ID, group, "/grants", nil)

	w.awaitTold(w.ana, w.ana, chattext.GrantsTitle.In("en"), "touch report")
	w.awaitTold(w.ana, group, opening(chattext.GrantsPrivate))
	assert.Empty(w, w.about(group, chattext.GrantsTitle.In("en")))
}

func aCallThatTouchesTheGateIsReported(w *world) {
	w.startWorker()

	require.Equal(w, pb.Status_STATUS_DENIED, w.run("solo", "job1", "s1", "approvalctl allow job0").GetStatus())

	w.awaitTold(w.ana, w.ana, chattext.Guarded.In("en"), "approvalctl allow job0", opening(chattext.GuardAdvice))
	assert.Empty(w, w.liveCards(w.ana, "job1"))
}
