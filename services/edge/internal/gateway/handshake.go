package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/google/uuid"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/approvald/approvald/internal/version"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

type connection = grpc.ServerStreamingClient[approvaldv1.ConnectResponse]

// handshake leaves the socket either greeted, with hello set, or closing.
func (s *socket) handshake() {
	nonce := uuid.NewString()
	s.ws.SetReadLimit(maxHandshakeBytes)
	s.notify("connect.challenge", wire.Object{"nonce": nonce, "ts": time.Now().UnixMilli()})
	silence := time.AfterFunc(s.options.HandshakeTimeout, func() { s.close(websocket.StatusNormalClosure, "handshake timeout", 0) })
	_, frame, err := s.ws.Read(context.Background())
	silence.Stop()
	if err != nil {
		s.lingerAfter(err)
		_ = s.ws.CloseNow()
		return
	}

	request, err := wire.DecodeRequest(frame)
	switch {
	case errors.Is(err, wire.ErrNotJSON):
		s.close(websocket.StatusNormalClosure, "the first frame is not JSON", 0)
		return
	case err != nil:
		s.close(websocket.StatusPolicyViolation, "invalid request frame", 0)
		return
	}
	var params connectParams
	if request.Method != handshakeMethod {
		s.refuse(request.ID, wire.Invalid("invalid handshake: first request must be connect"), websocket.StatusPolicyViolation)
	} else if err := wire.DecodeParams(request.Params, &params); err != nil {
		s.refuse(request.ID, wire.Invalid("invalid connect params: %v", err), websocket.StatusPolicyViolation)
	} else if !params.speaksOurProtocol() {
		s.refuse(request.ID, wire.Invalid("protocol mismatch").With(wire.Object{
			"code": "PROTOCOL_MISMATCH", "expectedProtocol": protocolVersion,
			"clientMinProtocol": params.MinProtocol, "clientMaxProtocol": params.MaxProtocol,
		}), websocket.StatusProtocolError)
	} else if err := s.connect(request.ID, nonce, params.proto()); err != nil {
		s.options.Log.Warn("cannot report a handshake to approvald", zap.Error(err))
		s.hello = nil
		s.refuse(request.ID, unavailable(unreachable, true).With(wire.Object{"reason": "startup-sidecars"}), websocket.StatusTryAgainLater)
	}
}

func (s *socket) refuse(id wire.Text, fault *wire.Error, code websocket.StatusCode) {
	s.send(wire.Failure(id, fault))
	reason := fault.Message
	if requestID, ok := fault.Details["requestId"]; ok {
		reason = fmt.Sprintf("%s (requestId: %s)", reason, requestID)
	}
	s.close(code, reason, 0)
}

// connect has approvald judge the handshake, and answers the client. An error is an outage and no verdict.
func (s *socket) connect(id wire.Text, nonce string, params *approvaldv1.ConnectParams) error {
	defer time.AfterFunc(s.options.HandshakeTimeout, s.end).Stop()
	token, err := s.options.EdgeToken()
	if err != nil {
		return err
	}
	conn, err := s.gateway.Connect(sdk.WithToken(s.life, token), &approvaldv1.ConnectRequest{
		Params: params,
		Handshake: &approvaldv1.Handshake{
			Nonce: nonce, ClientIp: s.facts.IP.String(), Local: s.facts.Local,
			Origin: strings.ToValidUTF8(s.facts.Origin, "?"), OriginAllowed: s.facts.OriginAllowed,
		},
	})
	if err != nil {
		return err
	}
	verdict, err := conn.Recv()
	if err != nil {
		return err
	}
	hello := verdict.GetHello()
	if hello == nil {
		s.refuse(id, handshakeError(verdict.GetRefused()), websocket.StatusPolicyViolation)
		return nil
	}
	s.ctx, s.hello = sdk.WithToken(s.life, hello.GetConnectionToken()), hello
	s.params = &approvaldv1.ConnectParams{Client: params.GetClient(), Caps: params.GetCaps()}

	// A client that has its hello counts on being a route, and on seeing every later request.
	inbox, err := s.openInbox()
	if err != nil {
		return err
	}
	s.greet(id)
	if hello.GetConfirm() && s.out.flush() {
		// Without this call, approvald announces at the stream's end that delivery is uncertain.
		if _, err := s.gateway.ConfirmHello(s.ctx, &approvaldv1.ConfirmHelloRequest{}); err != nil {
			s.options.Log.Warn("cannot confirm the delivery of a setup code's tokens", zap.Error(err))
		}
	}
	go s.followConnection(conn)
	if inbox != nil {
		go s.followInbox(inbox)
	}
	return nil
}

func (s *socket) greet(id wire.Text) {
	auth := wire.Object{}
	if token := s.hello.GetDeviceToken(); token != nil {
		auth = issuedToken(token)
	}
	auth["role"], auth["scopes"] = s.hello.GetRole(), s.hello.GetScopes()
	if others := s.hello.GetOtherTokens(); len(others) > 0 {
		auth["deviceTokens"] = convertAll(others, issuedToken)
	}
	s.ws.SetReadLimit(maxFrameBytes)
	s.send(wire.Success(id, wire.Object{
		"type":     "hello-ok",
		"protocol": protocolVersion,
		"server":   wire.Object{"version": version.String(), "connId": s.hello.GetConnectionId()},
		"features": wire.Object{"methods": listedMethods, "events": eventNames},
		"snapshot": wire.Object{
			"presence": []any{}, "health": wire.Object{}, "stateVersion": wire.Object{"presence": 0, "health": 0},
			"uptimeMs": time.Since(s.started).Milliseconds(),
		},
		"auth": auth,
		"policy": wire.Object{
			"maxPayload": maxFrameBytes, "maxBufferedBytes": s.options.MaxBufferedBytes,
			"tickIntervalMs": s.options.TickInterval.Milliseconds(),
		},
	}))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.greeted = true
	s.ticker = time.AfterFunc(s.options.TickInterval, s.tick)
}

func issuedToken(token *approvaldv1.IssuedDeviceToken) wire.Object {
	return wire.Object{
		"deviceToken": token.GetSecret(), "role": token.GetRole(), "scopes": token.GetScopes(),
		"issuedAtMs": millis(token.GetIssueTime()),
	}
}

// followConnection passes on what approvald has for this socket, and closes it when approvald lets go of it.
func (s *socket) followConnection(conn connection) {
	for {
		response, err := conn.Recv()
		if err != nil {
			s.lostStream(err)
			s.close(websocket.StatusTryAgainLater, unreachable, closeGrace)
			return
		}
		switch message := response.GetMessage().(type) {
		case *approvaldv1.ConnectResponse_DeviceEvent:
			s.sendDeviceEvent(message.DeviceEvent)
		case *approvaldv1.ConnectResponse_NodeEvent:
			s.sendNodeEvent(message.NodeEvent)
		case *approvaldv1.ConnectResponse_JobEvent:
			s.sendJobEvent(message.JobEvent)
		case *approvaldv1.ConnectResponse_SkillsChanged:
			s.broadcast(skillsEvent, wire.Object{"reason": "remote-node"})
		case *approvaldv1.ConnectResponse_Revoked:
			// The grace lets a device that has just rotated its own token receive the new one.
			s.close(closeRevoked, message.Revoked, closeGrace)
			return
		}
	}
}
