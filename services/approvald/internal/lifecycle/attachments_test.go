package lifecycle

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

func TestAnAttachmentIsPrunedWithItsApproval(t *testing.T) {
	f := newFixture(t)
	apply := command("apply")
	apply.Attachments = []*pb.Attachment{{Name: "plan", Content: []byte(strings.Repeat("one more line\n", 4000))}}
	f.decide(f.ask(f.agent, apply, withID("plan")), deny)
	stored := func() *store.AttachmentPiece {
		piece, err := store.AttachmentPieceAt(f.Ledger.Reader(t.Context()), "plan", 0, 0)
		require.NoError(t, err)
		return piece
	}
	require.NotNil(t, stored())
	f.advance(time.Minute)
	require.NoError(t, f.Ledger.Write(func(tx *ledger.Tx) error {
		_, err := store.PruneApprovals(tx, tx.Now, 1)
		return err
	}))
	assert.Nil(t, stored())
}
