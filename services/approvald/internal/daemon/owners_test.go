package daemon

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func TestAReviewerTokenAnswersAsItsOwnerUntilItExpires(t *testing.T) {
	var elapsed atomic.Int64
	options := Options{State: newState(t), Now: func() time.Time { return time.Now().Add(time.Duration(elapsed.Load())) }}
	write(t, options.State.DefaultConfig(), "routes: [{reviewers: Ana@Example.com}]")
	s := serve(t, options)
	create := func(name, owner string, role pb.TokenRole, lifetime time.Duration) (string, error) {
		made, err := s.admin().CreateToken(s.as("admin"), &pb.CreateTokenRequest{Name: name, Owner: owner, Role: role, Lifetime: durationpb.New(lifetime)})
		return made.GetSecret(), err
	}
	const reviewer = pb.TokenRole_TOKEN_ROLE_REVIEWER
	_, err := create("nobodys", "", reviewer, time.Hour)
	require.ErrorContains(t, err, "needs an owner")
	_, err = create("over", "ana", reviewer, -time.Hour)
	require.ErrorContains(t, err, "lifetime")
	ana, err := create("ana", "ANA@example.com", reviewer, time.Hour)
	require.NoError(t, err)
	ben, err := create("ben", "ben", reviewer, 2*time.Hour)
	require.NoError(t, err)
	agent, err := create("ci", "ana@example.com", pb.TokenRole_TOKEN_ROLE_AGENT, 2*time.Hour)
	require.NoError(t, err)
	assert.Equal(t, "ana@example.com", s.tokens.Authenticate(agent).Owner)

	inbox, err := s.api().SubscribeApprovals(s.bearing(ana), &pb.SubscribeApprovalsRequest{})
	require.NoError(t, err)
	_, err = inbox.Recv()
	require.NoError(t, err)
	id := s.mustAsk().Id
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_NOT_FOUND, sdk.Reason(s.allow(s.bearing(ben), id)))
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_FORBIDDEN, sdk.Reason(s.allow(s.bearing(agent), id)))
	require.NoError(t, s.allow(s.bearing(ana), id))
	var last *pb.SubscribeApprovalsResponse
	for range 2 {
		last, err = inbox.Recv()
		require.NoError(t, err)
	}
	assert.Equal(t, "ana@example.com", last.GetEvent().GetApproval().GetOutcome().GetResolver().GetName())

	elapsed.Store(int64(time.Hour))
	assert.Nil(t, s.tokens.Authenticate(ana), "at once, whenever the timer fires")
	_, err = inbox.Recv()
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_UNAUTHENTICATED, sdk.Reason(err))
	assert.NotNil(t, s.tokens.Authenticate(ben))

	require.NoError(t, s.Close())
	elapsed.Store(int64(2 * time.Hour))
	s = serve(t, options)
	_, err = create("ben", "ben", reviewer, time.Hour)
	assert.NoError(t, err, "one that ran out while approvald was stopped has ended too, and freed its name")
}
