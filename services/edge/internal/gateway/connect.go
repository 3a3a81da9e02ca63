package gateway

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

// connectParams is the first request of a socket. Fields without a counterpart in proto are accepted and unused.
type connectParams struct {
	MinProtocol wire.Positive   `json:"minProtocol" rule:"required"`
	MaxProtocol wire.Positive   `json:"maxProtocol" rule:"required"`
	Client      *clientParams   `json:"client" rule:"required"`
	Role        wire.Text       `json:"role"`
	Scopes      []wire.Text     `json:"scopes" rule:"max=32"`
	Caps        []wire.Text     `json:"caps"`
	Commands    []wire.Text     `json:"commands"`
	Permissions map[string]bool `json:"permissions"`
	PathEnv     string          `json:"pathEnv"`
	Auth        authParams      `json:"auth"`
	Device      *deviceProof    `json:"device"`
	ComputerUse jsontext.Value  `json:"computerUse"`
	WorkerRuns  jsontext.Value  `json:"workerRuns"`
	Locale      string          `json:"locale"`
	UserAgent   string          `json:"userAgent"`
}

type clientParams struct {
	ID              wire.Text `json:"id" rule:"required in=cli|gateway-client|node-host|webchat|webchat-ui|test|fingerprint|openclaw-control-ui|openclaw-browser-copilot|openclaw-tui|openclaw-macos|openclaw-linux|openclaw-ios|openclaw-watchos|openclaw-android|openclaw-worker|openclaw-probe"`
	Mode            wire.Text `json:"mode" rule:"required in=cli|ui|backend|node|webchat|worker|probe|test"`
	Version         wire.Text `json:"version" rule:"required"`
	Platform        wire.Text `json:"platform" rule:"required"`
	DeviceFamily    wire.Text `json:"deviceFamily"`
	DisplayName     wire.Text `json:"displayName"`
	ModelIdentifier wire.Text `json:"modelIdentifier"`
	InstanceID      wire.Text `json:"instanceId"`
	BuildID         wire.Text `json:"buildId" rule:"max=96"`
	TimeZone        wire.Text `json:"timeZone" rule:"max=64"`
}

type authParams struct {
	Token                     string `json:"token"`
	Password                  string `json:"password"`
	DeviceToken               string `json:"deviceToken"`
	BootstrapToken            string `json:"bootstrapToken"`
	ApprovalRuntimeToken      string `json:"approvalRuntimeToken"`
	AgentRuntimeIdentityToken string `json:"agentRuntimeIdentityToken"`
}

type deviceProof struct {
	ID        wire.Text `json:"id" rule:"required"`
	PublicKey wire.Text `json:"publicKey" rule:"required"`
	Signature wire.Text `json:"signature" rule:"required"`
	SignedAt  *int64    `json:"signedAt" rule:"required"`
	Nonce     wire.Text `json:"nonce" rule:"required"`
}

// speaksOurProtocol also admits nodes and probes that stop at version 3, whose frames are the same.
func (p *connectParams) speaksOurProtocol() bool {
	oldest := wire.Positive(protocolVersion)
	if p.Role == roleNode && p.Client.Mode == "node" || p.Client.Mode == "probe" {
		oldest--
	}
	return p.MinProtocol <= protocolVersion && p.MaxProtocol >= max(oldest, p.MinProtocol)
}

func (p *connectParams) proto() *approvaldv1.ConnectParams {
	params := &approvaldv1.ConnectParams{
		Client: &approvaldv1.GatewayClient{
			Id:              string(p.Client.ID),
			Mode:            string(p.Client.Mode),
			Version:         string(p.Client.Version),
			Platform:        string(p.Client.Platform),
			DeviceFamily:    string(p.Client.DeviceFamily),
			DisplayName:     string(p.Client.DisplayName),
			ModelIdentifier: string(p.Client.ModelIdentifier),
			InstanceId:      string(p.Client.InstanceID),
		},
		Role:        cmp.Or(string(p.Role), roleOperator),
		Scopes:      wire.Strings(p.Scopes),
		Caps:        wire.Strings(p.Caps),
		Commands:    wire.Strings(p.Commands),
		Permissions: p.Permissions,
		PathEnv:     p.PathEnv,
		Auth: &approvaldv1.GatewayCredentials{
			Token:                p.Auth.Token,
			Password:             p.Auth.Password,
			DeviceToken:          p.Auth.DeviceToken,
			BootstrapToken:       p.Auth.BootstrapToken,
			ApprovalRuntimeToken: p.Auth.ApprovalRuntimeToken,
		},
	}
	if proof := p.Device; proof != nil {
		params.Device = &approvaldv1.DeviceProof{
			Id:         string(proof.ID),
			PublicKey:  string(proof.PublicKey),
			Signature:  string(proof.Signature),
			SignedAtMs: *proof.SignedAt,
			Nonce:      string(proof.Nonce),
		}
	}
	return params
}
