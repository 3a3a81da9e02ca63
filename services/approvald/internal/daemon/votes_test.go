package daemon

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestAVoteOutlastsItsTokensExpiryButNotARevocationOrARemoval(t *testing.T) {
	var elapsed atomic.Int64
	state := newState(t)
	write(t, state.DefaultConfig(), "routes: [{reviewers: [ana, ben, cy, dee, eve], approvals: 4, durable: true}]")
	s := serve(t, Options{State: state, Now: func() time.Time { return time.Now().Add(time.Duration(elapsed.Load())) }})
	id := s.mustAsk().Id
	for name, lifetime := range map[string]time.Duration{"ana": 5 * time.Minute, "ben": time.Hour, "cy": time.Hour} {
		token := s.create(&pb.CreateTokenRequest{Name: name, Owner: name, Role: pb.TokenRole_TOKEN_ROLE_REVIEWER, Lifetime: durationpb.New(lifetime)})
		require.NoError(t, s.allow(s.bearing(token), id))
	}
	voters := func() (names []string) {
		got, err := s.api().GetApproval(s.as("admin"), &pb.GetApprovalRequest{Id: id})
		require.NoError(t, err)
		for _, vote := range got.Approval.Quorum.Votes {
			names = append(names, vote.Person)
		}
		return names
	}

	require.NoError(t, s.Close())
	elapsed.Store(int64(6 * time.Minute))
	s = serve(t, s.Options)
	require.Len(t, s.entries("token.expired"), 1)
	assert.Equal(t, "ana", s.entries("approval.recounted")[0].Details["signed_out"])
	_, err := s.admin().RevokeToken(s.as("admin"), &pb.RevokeTokenRequest{Token: "ben"})
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"ana", "cy"}, voters())

	_, err = s.admin().RemoveReviewer(s.as("admin"), &pb.RemoveReviewerRequest{Name: "ana"})
	require.NoError(t, err)
	assert.Equal(t, []string{"cy"}, voters())
}
