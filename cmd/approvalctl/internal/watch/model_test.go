package watch

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// desk is an inbox on a screen of 80 by 24, with a clock that the test moves.
type desk struct {
	model
	now      time.Time
	sent     []*approvaldv1.ResolveApprovalRequest
	previews []*approvaldv1.GrantTerms
}

func newDesk(ids ...string) *desk {
	d := &desk{now: time.Unix(1e9, 0)}
	d.service = d
	d.apply(sdk.Update{Replay: &approvaldv1.Replay{ServerTime: timestamppb.New(d.now)}}, d.now)
	for _, id := range ids {
		d.arrive(id, "")
	}
	d.rest()
	return d
}

func (d *desk) resolve(req *approvaldv1.ResolveApprovalRequest) { d.sent = append(d.sent, req) }

func (d *desk) preview(_ *approvaldv1.Approval, terms *approvaldv1.GrantTerms) {
	d.previews = append(d.previews, terms)
}

func (d *desk) screen() string {
	var text strings.Builder
	for _, line := range d.frame(80, 24, d.now) {
		text.WriteString(line.String() + "\n")
	}
	return text.String()
}

func (d *desk) rest() {
	d.screen()
	d.now = d.now.Add(settleTime)
	d.sendHeld(d.now)
}

func (d *desk) arrive(id, detail string) {
	d.apply(sdk.Update{Event: &approvaldv1.ApprovalEvent{Approval: &approvaldv1.Approval{
		Id: id, Status: approvaldv1.Status_STATUS_PENDING, CreateTime: timestamppb.New(d.now),
		Presentation: &approvaldv1.Presentation{
			Kind:       &approvaldv1.Presentation_Plugin{Plugin: &approvaldv1.PluginPresentation{Title: id, Detail: detail}},
			Decisions:  []approvaldv1.Decision{approvaldv1.Decision_DECISION_ALLOW_ONCE, approvaldv1.Decision_DECISION_ALLOW_ALWAYS},
			GrantOffer: &approvaldv1.GrantOffer{Tool: true},
		},
	}}}, d.now)
}

func denied(id string) *approvaldv1.Approval {
	return &approvaldv1.Approval{Id: id, Status: approvaldv1.Status_STATUS_DENIED, Outcome: &approvaldv1.Outcome{
		Reason: approvaldv1.Reason_REASON_USER, Resolver: &approvaldv1.Resolver{Name: "ana", Surface: "page"},
	}}
}

func (d *desk) settleElsewhere(id string) {
	d.apply(sdk.Update{Event: &approvaldv1.ApprovalEvent{Approval: denied(id)}}, d.now)
}

// typeIn presses the keys that a terminal's bytes stand for, ten a second.
func (d *desk) typeIn(bytes string) {
	keys := make(chan key, len(bytes))
	readKeys(strings.NewReader(bytes), keys)
	for k := range keys {
		k.at = d.now
		d.sendHeld(d.now)
		d.press(k)
		d.screen()
		d.now = d.now.Add(100 * time.Millisecond)
	}
}

// answer types and then waits, as a person who means it does.
func (d *desk) answer(bytes string) {
	d.typeIn(bytes)
	d.rest()
}

func TestAKeyDoesNotAnswerWhatHasJustAppearedOrMoved(t *testing.T) {
	changes := map[string]func(*desk){
		"replaced": func(d *desk) { d.settleElsewhere("r2") },
		"moved up": func(d *desk) { d.settleElsewhere("r1") },
		"chosen":   func(d *desk) { d.typeIn("j") },
		"offline":  func(d *desk) { d.apply(sdk.Update{Outage: errors.New("gone")}, d.now); d.rest() },
	}
	for name, change := range changes {
		for _, keys := range []string{"a", "d", "nno\r"} {
			for _, drawn := range []bool{false, true} {
				d := newDesk("r1", "r2", "r3")
				d.typeIn("j")
				d.rest()
				change(d)
				if drawn {
					d.screen()
				}
				d.answer(keys)
				assert.Empty(t, d.sent, "%s, then %q", name, keys)
			}
		}
	}
}

func TestANewArrivalDoesNotDisturbTheRequestOnShow(t *testing.T) {
	d := newDesk("r1")
	d.arrive("r2", "")
	d.screen()
	d.answer("a")
	require.Len(t, d.sent, 1)
	assert.Equal(t, "r1", d.sent[0].GetId())
}

func TestAHeldKeyAnswersOneRequest(t *testing.T) {
	d := newDesk("r1", "r2")
	d.answer("d")
	d.resolved(&approvaldv1.ResolveApprovalResponse{Applied: true, Approval: denied("r1")}, nil)
	d.answer(strings.Repeat("d", 50))
	assert.Len(t, d.sent, 1)
}

func TestStrayTextAnswersNothing(t *testing.T) {
	for _, bytes := range []string{
		"what a day", "apt update\r", "docker ps\r", "npm test\r", "npm test\r\r", "npm test\rdate\r", "n\r", "a\r", "ja", "ga", "ja\r",
		pasteStart + "a" + pasteEnd, "\x1b[1;5A", "\x1ba", "\x1bOA",
	} {
		d := newDesk("r1")
		d.answer(bytes)
		assert.Empty(t, d.sent, "%q", bytes)
		assert.Nil(t, d.always, "%q", bytes)
	}
}

func TestAHalfTypedNoteStaysWithItsRequest(t *testing.T) {
	d := newDesk("r1", "r2")
	d.answer("n")
	d.typeIn("use ")
	d.settleElsewhere("r1")
	d.rest()
	d.typeIn("an upsertt\x7f\r")
	require.Len(t, d.sent, 1)
	assert.Equal(t, "r1", d.sent[0].GetId())
	assert.Equal(t, "use an upsert", d.sent[0].GetNote())
}

func TestANoteTypedWithoutAPauseIsSentByAKeyOfItsOwn(t *testing.T) {
	d := newDesk("r1")
	d.answer("nuse an upsert\r")
	require.Empty(t, d.sent)
	assert.Contains(t, d.screen(), "[d] deny with this note")
	d.answer("d")
	require.Len(t, d.sent, 1)
	assert.Equal(t, "use an upsert", d.sent[0].GetNote())
}

func TestAHeldAnswerDoesNotPassToTheNextRequest(t *testing.T) {
	d := newDesk("r1", "r2")
	d.typeIn("a")
	d.settleElsewhere("r1")
	d.rest()
	assert.Empty(t, d.sent)
	assert.Contains(t, d.screen(), "r1 was settled meanwhile")
}

func TestALongRequestIsAllowedOnlyOnceItsEndWasShown(t *testing.T) {
	d := newDesk()
	d.arrive("r1", strings.Repeat("line\n", 40)+"the end")
	d.rest()
	d.answer("a")
	assert.Empty(t, d.sent)
	assert.Contains(t, d.screen(), "Read to the end")

	d.typeIn("   ")
	assert.Contains(t, d.screen(), "the end")
	d.rest()
	d.answer("a")
	assert.Len(t, d.sent, 1)
}

func TestAlwaysIsConfirmedOnlyForTheTermsOnShow(t *testing.T) {
	d := newDesk("r1")
	d.typeIn("Aw")
	d.previewed(d.previews[0], "just this call", nil)
	d.rest()
	d.typeIn("y")
	assert.Empty(t, d.sent)
	assert.NotContains(t, d.screen(), "just this call")

	d.previewed(d.previews[1], "every call", nil)
	d.rest()
	assert.Contains(t, d.screen(), "every call")
	d.typeIn("y")
	require.Len(t, d.sent, 1)
	assert.True(t, d.sent[0].GetGrant().GetWholeTool())
}

func TestTheScreenShowsTheLedgerAndNeverTheAttempt(t *testing.T) {
	d := newDesk("r1")
	d.answer("a")
	d.resolved(nil, &sdk.UnconfirmedError{Err: errors.New("reset")})
	assert.Contains(t, d.screen(), "may or may not have been recorded")
	assert.Contains(t, d.screen(), "1 pending")

	d.rest()
	d.answer("a")
	d.resolved(&approvaldv1.ResolveApprovalResponse{Approval: denied("r1")}, nil)
	assert.Contains(t, d.screen(), "r1 was already denied by ana (page)")
}

func TestEveryScreenFitsItsWindow(t *testing.T) {
	d := newDesk("r1")
	d.arrive("r2", strings.Repeat("宽 wide ", 200))
	for _, keys := range []string{"", "j", "A", "\x1b", "n" + strings.Repeat("note ", 99)} {
		d.rest()
		d.typeIn(keys)
		for _, size := range [][2]int{{1, 1}, {20, 5}, {40, 12}, {200, 60}, {80, 24}} {
			lines := d.frame(size[0], size[1], d.now)
			assert.LessOrEqual(t, len(lines), size[1])
			for _, line := range lines {
				assert.LessOrEqual(t, line.Width(), size[0])
			}
		}
	}
}
