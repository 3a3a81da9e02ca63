package delivery_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func person(id string) *pb.ChatSender { return &pb.ChatSender{SenderId: id} }

func TestACardIsFoundByIDRefOrMessageAndOnlyByItsReviewers(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "first")
		post := k.expect("post first a1")
		k.sent(post, "m1")
		w.ask("solo", "second")
		ref := post.GetCard().GetResolutionRef()

		for name, c := range map[string]struct {
			channel, sender string
			req             *pb.GetCardRequest
			refusal         pb.ErrorReason
		}{
			"its id":                      {"chat", "a1", &pb.GetCardRequest{Id: "first"}, 0},
			"its ref":                     {"chat", "a1", &pb.GetCardRequest{Id: ref, MessageKey: "m1"}, 0},
			"its message":                 {"chat", "a1", &pb.GetCardRequest{MessageKey: "m1"}, 0},
			"a typed prefix":              {"chat", "a1", &pb.GetCardRequest{Id: "FIR", MatchPrefix: true}, 0},
			"a prefix from a button":      {"chat", "a1", &pb.GetCardRequest{Id: "fir"}, fault.NotFound},
			"a part of its ref":           {"chat", "a1", &pb.GetCardRequest{Id: ref[:42], MatchPrefix: true}, fault.NotFound},
			"nothing":                     {"chat", "a1", &pb.GetCardRequest{MatchPrefix: true}, fault.NotFound},
			"another approval's message":  {"chat", "a1", &pb.GetCardRequest{Id: "second", MessageKey: "m1"}, fault.NotFound},
			"a reviewer of other routes":  {"chat", "b1", &pb.GetCardRequest{Id: "first"}, fault.NotFound},
			"a channel off its route":     {"chat/ops", "a1", &pb.GetCardRequest{Id: "first"}, fault.NotFound},
			"a stranger":                  {"chat", "x1", &pb.GetCardRequest{Id: "first"}, fault.NotAReviewer},
			"a stranger with a false id":  {"chat", "x1", &pb.GetCardRequest{Id: "none"}, fault.NotAReviewer},
			"a worker speaking as itself": {"chat", "", &pb.GetCardRequest{Id: "first"}, fault.InvalidRequest},
		} {
			c.req.Sender = person(c.sender)
			resp, err := w.GetCard(w.Context(), w.as(c.channel), c.req)
			assert.Equal(w, c.refusal, fault.ReasonOf(err), name)
			assert.Equal(w, c.refusal == 0, resp.GetCard().GetApproval().GetId() == "first", name)
		}
	})
}

func TestAPressedCardIsFinalizedOnceWhetherOrNotItsReportComes(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		post := k.expect("post j1 a1")
		adopt := func(sender string) error {
			_, err := w.AdoptCard(w.Context(), w.as("chat"), &pb.AdoptCardRequest{Sender: person(sender), ApprovalId: "j1", Chat: post.GetChat(), Receipt: receipt("m1")})
			return err
		}
		assert.Equal(w, fault.NotFound, fault.ReasonOf(adopt("b1")))
		require.NoError(w, adopt("a1"))
		require.NoError(w, adopt("a1"))
		w.allow("j1")
		k.sent(post, "m1")

		k.failed(k.expect("finalize j1 a1"), &pb.TaskFailure{Permanent: true})
		k.failed(k.expect("announce j1 a1"), &pb.TaskFailure{Permanent: true})
		k.expect()

		got, err := w.GetCard(w.Context(), w.as("chat"), &pb.GetCardRequest{Sender: person("a1"), MessageKey: "m1"})
		require.NoError(w, err)
		assert.False(w, got.GetTracked(), "it was given up on")
		require.NoError(w, adopt("a1"))
		assert.Equal(w, []string{"finalize j1 a1"}, describe(k.drain()))
	})
}

func TestResentCardsAreFewAndStayOutOfUnlistedGroups(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat/ops", "w1")
		for i := range 6 {
			w.ask("ops", fmt.Sprint("j", i))
		}
		k.drain()
		resend := func(chat string) *pb.ResendCardsResponse {
			resp, err := w.ResendCards(w.as("chat/ops"), &pb.ResendCardsRequest{Sender: person("a1"), Chat: &pb.Chat{Id: chat, Shared: true}})
			require.NoError(w, err)
			return resp
		}

		resend("lobby")
		resp := resend("lobby")

		assert.EqualValues(w, 5, resp.GetQueued())
		assert.True(w, resp.GetMore())
		assert.Equal(w, []string{"post j0 a1", "post j1 a1", "post j2 a1", "post j3 a1", "post j4 a1"}, describe(k.drain()))
		assert.Equal(w, "room", resend("room").GetChat().GetId())
		k.drain()
		w.allow("j0")
		assert.ElementsMatch(w, []string{"finalize j0 a1", "finalize j0 a1", "finalize j0 room", "finalize j0 room"}, describe(k.drain()))
	})
}

func TestGuessingInvitesLocksOutOnlyTheGuesser(t *testing.T) {
	run(t, func(w *world) {
		invite := func() string {
			resp, err := w.People.CreateInvite(w.admin, &pb.CreateInviteRequest{Reviewer: "cleo"})
			require.NoError(w, err)
			return resp.GetCode()
		}
		redeem := func(sender, code string) pb.ErrorReason {
			_, err := w.RedeemChatInvite(w.as("chat"), &pb.RedeemChatInviteRequest{Sender: person(sender), Code: code})
			return fault.ReasonOf(err)
		}
		code := invite()
		for range 5 {
			assert.Equal(w, fault.InvalidInvite, redeem("x1", "AAAA-AAAA-AA"))
		}
		assert.Equal(w, fault.LimitReached, redeem("x1", code))
		assert.Zero(w, redeem("c1", code))
		assert.Equal(w, fault.InvalidInvite, redeem("c2", code), "a code works once")

		k := w.attach("chat", "w1")
		w.ask("nobody", "j1")
		assert.Equal(w, []string{"post j1 c1"}, describe(k.drain()))
		time.Sleep(10 * time.Minute)
		assert.Zero(w, redeem("x1", invite()))
	})
}

func TestAskingForCardsOutlivesTheRefusalOfOneOnItsWay(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("solo", "j1")
		post := k.expect("post j1 a1")
		_, err := w.ResendCards(w.as("chat"), &pb.ResendCardsRequest{Sender: person("a1")})
		require.NoError(w, err)

		k.failed(post, &pb.TaskFailure{Permanent: true})

		k.failed(k.expect("post j1 a1"), &pb.TaskFailure{Permanent: true})
		assert.Zero(w, w.status("chat").GetBacklog(), "asking once buys one attempt")
	})
}

func TestARequestIsPartialToWhoeverHasNoWholeCard(t *testing.T) {
	run(t, func(w *world) {
		k := w.attach("chat", "w1")
		w.ask("both", "j1")
		partialTo := func(sender string) bool {
			got, err := w.GetCard(w.Context(), w.as("chat"), &pb.GetCardRequest{Sender: person(sender), Id: "j1"})
			require.NoError(w, err)
			return got.GetPartial()
		}
		for _, post := range k.tasks() {
			sent := &pb.Receipt{Partial: post.GetChat().GetId() == "a1"}
			require.NoError(w, k.report(post, &pb.ReportTaskRequest{Result: &pb.ReportTaskRequest_Sent{Sent: sent}}))
		}
		assert.True(w, partialTo("a1"))
		assert.False(w, partialTo("b1"))

		_, err := w.ResendCards(w.as("chat"), &pb.ResendCardsRequest{Sender: person("a1")})
		require.NoError(w, err)
		assert.True(w, partialTo("a1"), "the new card has not arrived")
		k.drain()
		assert.False(w, partialTo("a1"))
	})
}
