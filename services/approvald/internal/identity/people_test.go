package identity

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/config"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

type fixture struct {
	*People
	cascade *failingCascade
	t       *testing.T
	admin   *access.Caller
}

// failingCascade has nothing to end, and fails a removal once err is set.
type failingCascade struct {
	Cascade
	err error
}

func (*failingCascade) EnrolmentEnded(*ledger.Tx) error { return nil }
func (*failingCascade) ResyncInboxes(access.Identity)   {}
func (*failingCascade) RestingOn(ledger.Querier, string, []*pb.Holding) ([]*pb.Holding, error) {
	return nil, nil
}
func (c *failingCascade) PeopleChanged(*ledger.Tx, access.Roster) error { return c.err }

func inBubble(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		l, err := ledger.Open(filepath.Join(t.TempDir(), "ledger.db"), time.Now)
		require.NoError(t, err)
		defer l.Close()
		d, err := OpenDirectory(l.Reader(t.Context()))
		require.NoError(t, err)
		key, cascade := keyring.New("test key"), &failingCascade{}
		entries, err := journal.Open(t.Context(), l, key, d, filepath.Join(t.TempDir(), "head"))
		require.NoError(t, err)
		defer entries.Close()
		people := NewPeople(d, Options{Ledger: l, Journal: entries, Key: key, Cascade: cascade})
		test(t, &fixture{People: people, cascade: cascade, t: t, admin: &access.Caller{Credential: access.NewCredential()}})
	})
}

func (f *fixture) invite(name string) *pb.CreateInviteResponse {
	response, err := f.CreateInvite(f.admin, &pb.CreateInviteRequest{Reviewer: name})
	require.NoError(f.t, err)
	return response
}

func chat(sender string) access.Identity { return access.Identity{Channel: "telegram", ID: sender} }

func (f *fixture) redeem(code, sender string) pb.ErrorReason {
	return fault.ReasonOf(f.Ledger.Write(func(tx *ledger.Tx) error {
		_, err := f.Redeem(tx, code, chat(sender), sender)
		return err
	}))
}

func TestACodeEnrolsOneIdentityHoweverItIsTyped(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		code := f.invite(" Ana").Code
		typed := strings.NewReplacer("-", " – ", "0", "o", "1", "l").Replace(strings.ToLower(code)) + "\n"
		assert.Zero(t, f.redeem(typed, "1"))
		assert.Equal(t, fault.InvalidInvite, f.redeem(code, "2"))

		reopened, err := OpenDirectory(f.Ledger.Reader(t.Context()))
		require.NoError(t, err)
		assert.Equal(t, []string{"1"}, reopened.Accounts("ana", "telegram"))
		assert.Empty(t, reopened.ReviewerOf(access.Identity{ID: "1"}), "a device with the same id is somebody else")
	})
}

func TestAnExpiredOrRevokedCodeEnrolsNobody(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		expired, revoked := f.invite("ana"), f.invite("ana")
		_, err := f.RevokeInvite(f.admin, &pb.RevokeInviteRequest{Id: revoked.Invite.Id})
		require.NoError(t, err)
		assert.Equal(t, fault.InvalidInvite, f.redeem(revoked.Code, "1"))
		time.Sleep(defaultInviteLifetime)
		assert.Equal(t, fault.InvalidInvite, f.redeem(expired.Code, "1"))
		assert.Empty(t, f.Roster().IdentitiesOf("ana"))
	})
}

func TestGuessingLocksOutTheGuesserAlone(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		for range maxGuesses {
			assert.Equal(t, fault.InvalidInvite, f.redeem("0000000000", "guesser"))
		}
		code := f.invite("ana").Code
		assert.Equal(t, fault.LimitReached, f.redeem(code, "guesser"))
		assert.Zero(t, f.redeem(f.invite("ben").Code, "other"))
		time.Sleep(guessWindow)
		assert.Zero(t, f.redeem(code, "guesser"))
	})
}

func TestRemovingAReviewerUndoesEnrolmentsAndOpenInvites(t *testing.T) {
	inBubble(t, func(t *testing.T, f *fixture) {
		f.Configure(map[string]config.Reviewer{"ana": {Accounts: map[string]config.List{"telegram": {"listed"}}}})
		require.Zero(t, f.redeem(f.invite("ana").Code, "invited"))
		open := f.invite("ana")

		f.cascade.err = errors.New("failed")
		_, err := f.Remove(t.Context(), f.admin, &pb.RemoveReviewerRequest{Name: "Ana"})
		require.Error(t, err)
		assert.Equal(t, []string{"invited", "listed"}, f.Accounts("ana", "telegram"), "a failed removal changes nothing")

		f.cascade.err = nil
		_, err = f.Remove(t.Context(), f.admin, &pb.RemoveReviewerRequest{Name: "Ana"})
		require.NoError(t, err)
		assert.Empty(t, f.Accounts("ana", "telegram"), "nor does the file's line count")
		assert.Equal(t, fault.InvalidInvite, f.redeem(open.Code, "invited"))
	})
}
