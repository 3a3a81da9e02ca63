package grpcapi

import (
	"context"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/rules"
)

var _ = permit(table{
	pb.RuleService_ListRules_FullMethodName:    auditors,
	pb.RuleService_GetOverview_FullMethodName:  auditors,
	pb.RuleService_TestRules_FullMethodName:    admins,
	pb.RuleService_ReplayRules_FullMethodName:  admins,
	pb.RuleService_SuggestRules_FullMethodName: admins,
	pb.RuleService_ScreenAction_FullMethodName: requesters.onlyWhenConfirmed(),
})

// Rules serves RuleService.
type Rules struct {
	pb.UnsafeRuleServiceServer
	Service   rules.Service
	Lifecycle *lifecycle.Service
}

func (r Rules) ListRules(context.Context, *pb.ListRulesRequest) (*pb.ListRulesResponse, error) {
	return r.Service.List(), nil
}

func (r Rules) GetOverview(ctx context.Context, req *pb.GetOverviewRequest) (*pb.GetOverviewResponse, error) {
	return r.Service.Overview(ctx, req)
}

func (r Rules) TestRules(ctx context.Context, req *pb.TestRulesRequest) (*pb.TestRulesResponse, error) {
	return r.Service.Test(ctx, req)
}

func (r Rules) ReplayRules(ctx context.Context, req *pb.ReplayRulesRequest) (*pb.ReplayRulesResponse, error) {
	return r.Service.Replay(ctx, req)
}

func (r Rules) SuggestRules(ctx context.Context, req *pb.SuggestRulesRequest) (*pb.SuggestRulesResponse, error) {
	return r.Service.Suggest(ctx, req)
}

func (r Rules) ScreenAction(ctx context.Context, req *pb.ScreenActionRequest) (*pb.ScreenActionResponse, error) {
	return r.Lifecycle.Screen(ctx, callerOf(ctx), req)
}
