package grpcapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/words"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Authenticator turns a bearer token into a caller, or into nil if the token is not one of its own.
type Authenticator interface {
	Authenticate(bearer string) *access.Caller
}

// Unconfirmed reports whether a restored ledger waits for an admin to confirm who still has access.
type Unconfirmed func() bool

var errUnconfirmed = fault.New(fault.Storage, "approvald's ledger has been restored, and waits for an admin to confirm who still has access",
	"Try again once the operator has done that; approvald's log says how.")

// callerOf returns the caller of an RPC. Every RPC but health and reflection has one.
func callerOf(ctx context.Context) *access.Caller { return ctx.Value(callerKey{}).(*access.Caller) }

type (
	callerKey struct{}
	// guardKey gives a stream that carries other calls the guard to put before each.
	guardKey struct{}
)

// guard stands before every RPC: it authenticates, applies the permission table, and turns errors into statuses.
type guard struct {
	authenticators []Authenticator
	// leased is false while another approvald may have taken over.
	leased      func() bool
	unconfirmed Unconfirmed
	log         *zap.Logger
	refusals    *prometheus.CounterVec
}

func (g *guard) unary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
	caller, err := g.admit(ctx, info.FullMethod)
	defer g.finish(info.FullMethod, caller, req, &err)
	if err != nil {
		return nil, err
	}
	return handle(context.WithValue(ctx, callerKey{}, caller), req)
}

func (g *guard) stream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	caller, err := g.admit(stream.Context(), info.FullMethod)
	defer g.finish(info.FullMethod, caller, nil, &err)
	if err != nil {
		return err
	}
	if caller == nil {
		return handle(service, stream)
	}
	ctx, cancel := context.WithCancel(context.WithValue(context.WithValue(stream.Context(), guardKey{}, g), callerKey{}, caller))
	defer cancel()
	defer context.AfterFunc(caller.Ended(), cancel)()
	err = handle(service, callerStream{stream, ctx})
	if caller.Revoked() {
		return fault.ErrRevoked
	}
	return err
}

type callerStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s callerStream) Context() context.Context { return s.ctx }

// admit returns no caller for a public method.
func (g *guard) admit(ctx context.Context, method string) (*access.Caller, error) {
	if method != healthpb.Health_Watch_FullMethodName && !g.leased() {
		return nil, errNotActive
	}
	allowed := permissions[method]
	if allowed.public {
		return nil, nil
	}
	values := metadata.ValueFromIncomingContext(ctx, "authorization")
	if len(values) != 1 {
		return nil, fault.New(fault.Unauthenticated, "the call carries no token", "Send one header `authorization: Bearer <token>`.")
	}
	scheme, bearer, _ := strings.Cut(values[0], " ")
	if strings.EqualFold(scheme, "bearer") {
		for _, authenticator := range g.authenticators {
			if caller := authenticator.Authenticate(strings.TrimSpace(bearer)); caller != nil {
				return caller, cmp.Or(allowed.check(caller), g.checkConfirmed(caller, allowed))
			}
		}
	}
	return nil, fault.New(fault.Unauthenticated, "the token is unknown or has been revoked",
		"Check that it belongs to this approvald, or ask the person who runs it for a new one.")
}

// checkConfirmed leaves an unconfirmed ledger to the generated admin token, and to edge's probes. Nothing may be
// requested, so no restored grant answers, and no restored chat account or browser is sent anything new.
func (g *guard) checkConfirmed(caller *access.Caller, allowed rule) error {
	trusted := caller.Role == access.Edge || caller.TokenID != "" && caller.Name == "admin"
	if g.unconfirmed() && (!trusted || allowed.needsConfirmed) {
		return errUnconfirmed
	}
	return nil
}

// finish logs what went wrong, and lets only a fault's own words out.
func (g *guard) finish(method string, caller *access.Caller, req any, result *error) {
	if cause := recover(); cause != nil {
		*result = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
	err := *result
	if err == nil {
		return
	}
	if errors.Is(err, ledger.ErrDeposed) {
		*result = errNotActive
		return
	}
	known, ok := errors.AsType[*fault.Error](err)
	if !ok {
		if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
			*result = status.FromContextError(err).Err()
			return
		}
		if _, fromGRPC := status.FromError(err); fromGRPC {
			return
		}
		known = cmp.Or(ledger.AsFault(err), fault.New(fault.Internal, "approvald failed unexpectedly", "Its log has the details."))
	}
	*result = statusOf(adviceFor(caller, known)).Err()

	reason := words.Of(known.Reason)
	g.refusals.WithLabelValues(reason).Inc()
	fields := []zap.Field{zap.String("method", method), zap.String("reason", reason), zap.Error(err)}
	if caller != nil {
		fields = append(fields, zap.Stringer("role", caller.Role), zap.String("caller", sanitize.Line(caller.Name)))
	}
	if about, ok := req.(interface{ GetId() string }); ok && known.Reason != fault.InvalidID {
		fields = append(fields, zap.String("id", sanitize.Line(fmt.Sprintf("%.128s", about.GetId()))))
	}
	switch known.Reason {
	case fault.Storage, fault.Internal:
		g.log.Error("call failed", fields...)
	case fault.ShuttingDown:
	default:
		g.log.Warn("call refused", fields...)
	}
}
