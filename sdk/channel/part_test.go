package channel_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
)

func TestPartsThatGiveAnInstantCarryIt(t *testing.T) {
	expires, settled := time.Unix(1790000600, 0).UTC(), time.Unix(1790000009, 0).UTC()
	card := channel.Worker{Language: channel.Chinese}.NewCard(&approvaldv1.Card{
		Approval: &approvaldv1.Approval{
			ExpireTime: timestamppb.New(expires),
			Outcome:    &approvaldv1.Outcome{ResolveTime: timestamppb.New(settled)},
		},
		Parts: []*approvaldv1.CardPart{
			{Label: chattext.Expires.In("zh")}, {Label: chattext.SettledAt.In("zh")}, {Label: chattext.Note.In("zh")},
		},
	})
	assert.Equal(t, []time.Time{expires, settled, {}}, []time.Time{card.Parts[0].Time, card.Parts[1].Time, card.Parts[2].Time})
}
