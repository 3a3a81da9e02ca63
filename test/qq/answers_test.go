package qq_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakeqq"
)

func TestAReviewersTapCountsAndAStrangersDoesNot(t *testing.T) {
	run(t, setup{}, func(w *world) {
		first, second := w.ask("df -h"), w.ask("uptime")
		card := w.card(anasChat, first)
		assert.Equal(t, []string{allowOnce, deny, allowAlways + "…", openPage}, card.Labels())
		assert.True(t, card.Contains("df -h", "/srv/app"), card.Text)

		tap := w.qq.Press(card, ana, allowOnce)
		w.checkAck(tap, fakeqq.AckDone)
		resolver := w.awaitStatus(first, pb.Status_STATUS_ALLOWED).GetResolver()
		assert.Equal(t, []string{"ana", "qq"}, []string{resolver.GetName(), resolver.GetSurface()})
		w.answer(tap.Event, allowed, "ana", first.GetId())

		tap = w.qq.PressData(bensChat, ben, w.card(anasChat, second).Buttons[0].Data)
		w.checkAck(tap, fakeqq.AckNoPermission)
		assert.NotContains(t, w.answer(tap.Event, ben).Text, "uptime")
		w.requirePending(second)
		assert.Equal(t, 1, w.count(anasChat, allowed), "the outcome is said once")
		assert.Empty(t, w.qq.Refusals())
	})
}

func TestInAGroupOnlyListedMembersCount(t *testing.T) {
	const group = "channels: {qq: {chats: [GROUP_OPS]}}\n"
	run(t, setup{config: group + "routes: [{reviewers: [ana], channels: [qq]}]"}, func(w *world) {
		approval := w.ask("df -h")
		card := w.card(opsChat, approval)
		for _, member := range []string{ana, ben} {
			w.answer(w.qq.Press(card, member, allowOnce).Event, member)
		}
		w.requirePending(approval)

		w.Reload(group + "reviewers: {ana: {accounts: {qq: [OPENID_A]}}}\nroutes: [{reviewers: [ana], channels: [qq]}]")
		w.answer(w.qq.Press(card, ben, allowOnce).Event, ben)
		w.requirePending(approval)
		w.tap(card, ana, deny)
		w.awaitStatus(approval, pb.Status_STATUS_DENIED)
	})
}

func TestAnEmptyReviewerListAdmitsNobody(t *testing.T) {
	run(t, setup{config: "channels: {qq: {chats: [GROUP_OPS]}}\nroutes: [{channels: [qq]}]"}, func(w *world) {
		approval := w.Open(shell("df -h"))
		w.answer(w.qq.Press(w.card(opsChat, approval), ana, allowOnce).Event, ana)
		w.answer(w.qq.Say(opsChat, ben, "/approve "+approval.GetId()+" allow-once"), ben)
		w.requirePending(approval)
	})
}

func TestALateTapIsToldWhoWon(t *testing.T) {
	run(t, setup{config: anaAndBen}, func(w *world) {
		approval := w.ask("df -h")
		bensCard := w.card(bensChat, approval)
		w.tap(w.card(anasChat, approval), ana, allowOnce)
		w.qq.WaitMessage(bensChat, allowed, "ana", "qq")

		tap := w.qq.Press(bensCard, ben, deny)
		w.checkAck(tap, fakeqq.AckDuplicate)
		w.answer(tap.Event, allowed, "ana")
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
	})
}

func TestATapRacingAnotherSurfaceGivesOneWinner(t *testing.T) {
	run(t, setup{}, func(w *world) {
		admin := w.Client("admin")
		for i := range 6 {
			approval := w.ask(fmt.Sprint("echo ", i))
			tap := w.qq.Press(w.card(anasChat, approval), ana, deny)
			time.Sleep(time.Duration(i) * 2 * time.Millisecond) // Varies who is first; either order is right.
			rival, err := admin.Resolve(t.Context(), &pb.ResolveApprovalRequest{Id: approval.GetId(), Kind: approval.GetKind(), Decision: pb.Decision_DECISION_ALLOW_ONCE})
			require.NoError(t, err)
			if rival.GetApplied() {
				w.checkAck(tap, fakeqq.AckDuplicate)
				w.answer(tap.Event, allowed)
			} else {
				w.checkAck(tap, fakeqq.AckDone)
				assert.Equal(t, pb.Status_STATUS_DENIED, rival.GetApproval().GetStatus())
			}
		}
	})
}

func TestAnIDOf128CharactersIsAnsweredExactly(t *testing.T) {
	run(t, setup{}, func(w *world) {
		stem := strings.Repeat("a_b:", 32)[:127]
		twin := w.request(w.agent, &pb.RequestApprovalRequest{Id: stem + "1", Action: shell("echo 1")})
		approval := w.request(w.agent, &pb.RequestApprovalRequest{Id: stem + "2", Action: shell("echo 2")})
		card := w.card(anasChat, approval)
		assert.LessOrEqual(t, len(card.Buttons[0].Data), 64)
		w.tap(card, ana, allowOnce)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
		w.requirePending(twin)
	})
}

func TestForgedButtonsChangeNothingAndGetAnAnswer(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval := w.request(w.agent, &pb.RequestApprovalRequest{Action: shell("df -h")})
		real := w.card(anasChat, approval).Buttons[0].Data
		for _, data := range []string{
			"", "approve:" + approval.GetId() + ":allow-once", real[:len(real)-1], real + "x",
			strings.Replace(real, "a1:1:1:", "a1:2:1:", 1), strings.Replace(real, "a1:1:1:", "a1:1:2:", 1),
		} {
			tap := w.qq.PressData(anasChat, ana, data)
			assert.Equal(t, fakeqq.AckFailed, tap.WaitAck().Code, data)
			w.answer(tap.Event)
		}
		w.requirePending(approval)
	})
}

func TestATypedDenialCarriesItsNoteUnchanged(t *testing.T) {
	run(t, setup{}, func(w *world) {
		const note = "use an upsert，别用 *DELETE* <@all>"
		approval := w.ask("psql -c 'DELETE FROM rides'")
		w.card(anasChat, approval)
		w.answer(w.qq.Say(anasChat, ana, "/approve "+approval.GetId()+" alow"), "/approve")
		w.requirePending(approval)

		w.qq.Say(anasChat, ana, "／approve "+approval.GetId()+" deny "+note)
		response, err := w.agent.Approvals().WaitApproval(t.Context(), &pb.WaitApprovalRequest{Id: approval.GetId(), Timeout: durationpb.New(time.Minute)})
		require.NoError(t, err)
		assert.Equal(t, note, response.GetApproval().GetOutcome().GetNote())
		assert.Empty(t, w.qq.WaitMessage(anasChat, denied, "upsert").Tags)
	})
}

func TestWithoutASuggestionAllowAlwaysAsksFirstAndStoresTheExactGrant(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval := w.ask("python3 -c pass")
		card := w.card(anasChat, approval)
		assert.NotEmpty(t, card.Buttons[2].Confirm)
		w.tap(card, ana, allowAlways)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
		assert.Equal(t, pb.Reason_REASON_GRANT, w.ask("python3 -c pass").GetOutcome().GetReason())
	})
}

func TestANewFriendIsGreetedAndEnrolsWithAnInvite(t *testing.T) {
	run(t, setup{config: "channels: {qq: {}}\nroutes: [{reviewers: [ana], channels: [qq]}]"}, func(w *world) {
		w.answer(w.qq.Add(anasChat, ana), "/pending")
		w.answer(w.qq.Say(anasChat, ana, "/id"), ana)
		w.answer(w.qq.Say(opsChat, ben, "/id"), ben, ops)

		invite, err := w.Client("admin").Admin().CreateInvite(t.Context(), &pb.CreateInviteRequest{Reviewer: "ana"})
		require.NoError(t, err)
		w.answer(w.qq.Say(anasChat, ana, invite.GetCode()), "ana")

		approval := w.ask("df -h")
		w.tap(w.card(anasChat, approval), ana, allowOnce)
		w.awaitStatus(approval, pb.Status_STATUS_ALLOWED)
	})
}

func TestAGroupsChatterIsLeftAlone(t *testing.T) {
	run(t, setup{}, func(w *world) {
		w.qq.Overhear(opsChat, ben, "lunch?")
		w.qq.Overhear(opsChat, ben, "<@"+fakeqq.OtherBot+"> /help")
		w.answer(w.qq.Overhear(opsChat, ben, "<@"+fakeqq.BotMember+"> /id"), ben)
		assert.Len(t, w.qq.Messages(opsChat), 1)
	})
}

func TestAgreeingInWordsSettlesNothingAndDenyDenies(t *testing.T) {
	run(t, setup{}, func(w *world) {
		approval := w.ask("df -h")
		w.card(anasChat, approval)
		w.answer(w.qq.Say(anasChat, ana, "同意"), "本次操作无效", allowOnce)
		w.requirePending(approval)
		w.qq.Say(anasChat, ana, "／拒绝")
		w.awaitStatus(approval, pb.Status_STATUS_DENIED)
	})
}
