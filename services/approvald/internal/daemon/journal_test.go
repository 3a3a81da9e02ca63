package daemon

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// entries returns the journal's entries of a type or family, oldest first.
func (s *served) entries(what string) []*pb.JournalEntry {
	page, err := s.journal.List(s.t.Context(), &pb.ListJournalRequest{Type: what, PageSize: 100})
	require.NoError(s.t, err)
	slices.Reverse(page.Entries)
	return page.Entries
}

// appends returns the type and the actor of each entry that change appends.
func (s *served) appends(change func() error) (added []string) {
	before := len(s.entries(""))
	require.NoError(s.t, change())
	for _, entry := range s.entries("")[before:] {
		added = append(added, entry.Type+" by "+entry.Actor.Name)
	}
	return added
}

func TestEachChangeOfAccessAppendsOneEntryWithItsActorAndNoSecret(t *testing.T) {
	s := serve(t, Options{})
	assert.Len(t, s.entries("token.created"), len(settings.BuiltInTokens))
	admin, secrets := s.as("admin"), []string{s.token("admin"), s.token("agent")}
	var invite *pb.CreateInviteResponse
	createInvite := func() (err error) {
		invite, err = s.admin().CreateInvite(admin, &pb.CreateInviteRequest{Reviewer: "ana", Admin: true})
		secrets = append(secrets, invite.GetCode())
		return err
	}
	revokeToken := func() error {
		_, err := s.admin().RevokeToken(admin, &pb.RevokeTokenRequest{Token: "laptop"})
		return err
	}
	assert.Equal(t, []string{"token.created by admin"}, s.appends(func() error {
		secrets = append(secrets, s.create(&pb.CreateTokenRequest{Name: "laptop", Role: pb.TokenRole_TOKEN_ROLE_ADMIN}))
		return nil
	}))
	assert.Equal(t, []string{"token.revoked by admin"}, s.appends(revokeToken))
	assert.Empty(t, s.appends(revokeToken), "a repeat changes nothing")
	assert.Equal(t, []string{"invite.created by admin"}, s.appends(createInvite))
	assert.Equal(t, []string{"invite.revoked by admin"}, s.appends(func() error {
		_, err := s.admin().RevokeInvite(admin, &pb.RevokeInviteRequest{Id: invite.Invite.Id})
		return err
	}))
	require.NoError(t, createInvite())
	assert.Equal(t, []string{"reviewer.removed by admin"}, s.appends(func() error {
		_, err := s.admin().RemoveReviewer(admin, &pb.RemoveReviewerRequest{Name: "ana"})
		return err
	}))
	assert.Equal(t, []string{"service.backed-up by admin"}, s.appends(func() error {
		return s.Backup(t.Context(), s.tokens.Authenticate(s.token("admin")), io.Discard)
	}))
	require.NoError(t, os.Remove(s.State.TokenFile("agent")))
	assert.Equal(t, []string{"service.reloaded by approvald", "token.rotated by approvald"}, s.appends(s.Reload))
	for _, secret := range append(secrets, s.token("agent")) {
		assert.NotContains(t, fmt.Sprint(s.entries("")), secret)
	}
}

func TestAChangedFileIsJournaledOnAReloadOrAtAStart(t *testing.T) {
	const first, second = "routes: [{reviewers: [ana]}]\n", "# the same routes\nroutes:\n  - reviewers: [ana]\naudit: {keep: 90d}\n"
	s := serve(t, Options{})
	write(t, s.State.DefaultConfig(), first)
	require.NoError(t, s.Reload())
	for _, text := range []string{first, second} {
		require.NoError(t, s.Close())
		write(t, s.State.DefaultConfig(), text)
		s = serve(t, Options{State: s.State})
	}
	reloads := s.entries("service.reloaded")
	require.Len(t, reloads, 2)
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	assert.Equal(t, map[string]string{"changed": "routes", "file_sha256": digest(first), "on": "reload"}, reloads[0].Details)
	assert.Equal(t, map[string]string{"changed": "audit", "file_sha256": digest(second), "on": "start"}, reloads[1].Details)
}

// copyLedger does to two stopped state directories what a backup and a restore do.
func copyLedger(t *testing.T, from, to settings.State) {
	for _, name := range []string{"ledger.db", "key"} {
		content, err := os.ReadFile(from.Path(name))
		require.NoError(t, err)
		write(t, to.Path(name), string(content))
	}
	require.NoError(t, os.RemoveAll(to.Ledger()+"-wal"))
}

func TestARevokedTokenStaysRevokedUnderALedgerWithAnotherKey(t *testing.T) {
	a, b := serve(t, Options{}), serve(t, Options{})
	a.create(&pb.CreateTokenRequest{Name: "ci", Role: pb.TokenRole_TOKEN_ROLE_AGENT})
	_, err := b.admin().RevokeToken(b.as("admin"), &pb.RevokeTokenRequest{Token: "admin"})
	require.NoError(t, err)
	require.NoError(t, a.Close())
	require.NoError(t, b.Close())
	copyLedger(t, a.State, b.State)

	b = serve(t, Options{State: b.State})
	for _, token := range []string{b.token("admin"), a.token("admin")} {
		_, err = b.admin().ListTokens(b.bearing(token), &pb.ListTokensRequest{})
		assert.Equal(t, codes.Unauthenticated, status.Code(err))
	}
	for _, what := range []string{"service.restored", "service.revocations-replayed", "service.held"} {
		assert.Len(t, b.entries(what), 1, what)
	}

	require.NoError(t, os.Remove(b.State.TokenFile("admin")))
	require.NoError(t, b.Reload())
	assert.Equal(t, []string{"service.confirmed by admin"}, b.appends(func() error {
		_, err := pb.NewMaintenanceServiceClient(b.conn).ConfirmRestore(b.as("admin"), &pb.ConfirmRestoreRequest{})
		return err
	}))
}

func TestARestoreBringsBackNoTokenThatARevokedOneHadReplaced(t *testing.T) {
	s, saved := serve(t, Options{}), newState(t)
	first := s.token("agent")
	require.NoError(t, s.Close())
	copyLedger(t, s.State, saved)
	require.NoError(t, os.Remove(s.State.TokenFile("agent")))
	s = serve(t, Options{State: s.State})
	_, err := s.admin().RevokeToken(s.as("admin"), &pb.RevokeTokenRequest{Token: "agent"})
	require.NoError(t, err)
	require.NoError(t, s.Close())
	copyLedger(t, saved, s.State)

	s = serve(t, Options{State: s.State})
	assert.Nil(t, s.tokens.Authenticate(first))
	assert.Nil(t, s.tokens.Authenticate(s.token("agent")))
}
