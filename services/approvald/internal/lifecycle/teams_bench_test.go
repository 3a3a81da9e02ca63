package lifecycle_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/daemon"
)

const (
	groupSize         = 25
	requestsPerSample = 300
)

// BenchmarkVotesInALargeOrganization compares a request and its two votes among 5,000 people in 200 groups with the
// same among a tenth of that. The two services take turns, so that a busy machine slows both alike.
func BenchmarkVotesInALargeOrganization(b *testing.B) {
	for _, route := range []struct{ name, text string }{
		{"two groups, with cards", `{reviewers: ["@g0", "@g1"], channels: chat, approvals: {g0: 1, g1: 1}}`},
		{"everybody", `{reviewers: ["@all"], approvals: 2}`},
	} {
		b.Run(route.name, func(b *testing.B) {
			small, large := startOrganization(b, 500, route.text), startOrganization(b, 5000, route.text)
			for b.Loop() {
				for range requestsPerSample {
					small.cycle(b)
					large.cycle(b)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(large.requesting.Microseconds())/float64(b.N*requestsPerSample), "µs/request")
			b.ReportMetric(float64(large.voting.Microseconds())/float64(2*b.N*requestsPerSample), "µs/vote")
			b.ReportMetric(large.requesting.Seconds()/small.requesting.Seconds(), "request-large/small")
			b.ReportMetric(large.voting.Seconds()/small.voting.Seconds(), "vote-large/small")
		})
	}
}

type organization struct {
	client             pb.ApprovalServiceClient
	pipeline           context.Context
	voters             [2]context.Context
	requesting, voting time.Duration
}

// organizationConfig gives everybody a device, a chat account and a group, and each group a route before the last one.
func organizationConfig(people int, lastRoute string) string {
	var reviewers, groups, routes strings.Builder
	var names []string
	for i := range people {
		names = append(names, fmt.Sprint("p", i))
		fmt.Fprintf(&reviewers, "  p%d: {devices: d%[1]d, accounts: {chat: c%[1]d}}\n", i)
	}
	for g := range people / groupSize {
		fmt.Fprintf(&groups, "  g%d: [%s]\n", g, strings.Join(names[g*groupSize:][:groupSize], ", "))
		fmt.Fprintf(&routes, "  - {match: {agents: \"g%d-*\"}, reviewers: \"@g%[1]d\", approvals: 2}\n", g)
	}
	return fmt.Sprintf("channels: {chat: {}}\nreviewers:\n%sgroups:\n%s  all: [%s]\nroutes:\n%s  - %s\n", &reviewers, &groups, strings.Join(names, ", "), &routes, lastRoute)
}

func startOrganization(b *testing.B, people int, route string) *organization {
	state := settings.State(b.TempDir())
	require.NoError(b, os.WriteFile(state.Path("config.yaml"), []byte(organizationConfig(people, route)), 0o600))
	d, err := daemon.Start(daemon.Options{State: state, Log: zap.NewNop(), Now: time.Now})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, d.Close()) })
	conn, err := grpc.NewClient(d.Addresses()[0], grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(b, err)
	b.Cleanup(func() { conn.Close() })
	with := func(token string) context.Context {
		return metadata.AppendToOutgoingContext(b.Context(), "authorization", "Bearer "+token)
	}
	admin, err := settings.ReadSecret(state.TokenFile("admin"))
	require.NoError(b, err)
	as := func(person int, role pb.TokenRole) context.Context {
		name := fmt.Sprint("p", person)
		created, err := pb.NewAdminServiceClient(conn).CreateToken(with(admin), &pb.CreateTokenRequest{Name: name, Role: role, Owner: name})
		require.NoError(b, err)
		return with(created.GetSecret())
	}
	return &organization{
		client: pb.NewApprovalServiceClient(conn), pipeline: as(0, pb.TokenRole_TOKEN_ROLE_AGENT),
		voters: [2]context.Context{as(1, pb.TokenRole_TOKEN_ROLE_REVIEWER), as(groupSize, pb.TokenRole_TOKEN_ROLE_REVIEWER)},
	}
}

func (o *organization) cycle(b *testing.B) {
	start := time.Now()
	asked, err := o.client.RequestApproval(o.pipeline, &pb.RequestApprovalRequest{
		Action: &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: "make deploy"}}}, Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	})
	o.requesting += time.Since(start)
	require.NoError(b, err)
	for i, voter := range o.voters {
		start = time.Now()
		answer, err := o.client.ResolveApproval(voter, &pb.ResolveApprovalRequest{
			Id: asked.GetApproval().GetId(), Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ONCE,
		})
		o.voting += time.Since(start)
		require.NoError(b, err)
		require.Equal(b, i == 1, answer.GetApplied())
	}
}
