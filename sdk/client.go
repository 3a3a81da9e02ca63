// Package sdk is the Go client of approvald.
//
// The common case is one call, which asks a person, waits and spends the allow:
//
//	client, err := sdk.Connect()
//	...
//	if _, err := client.Ask(ctx, sdk.Request{Action: sdk.Command(dir, "git", "push")}); err != nil {
//		return err // anything but an allow
//	}
package sdk

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/approvald/approvald/internal/settings"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// maxReply leaves room for a full page of the largest approvals.
const maxReply = 256 << 20

// Config says where approvald is and who calls it.
type Config struct {
	// Addr is "unix:PATH", "HOST:PORT" for TLS, or "tcp://HOST:PORT" for plain TCP. Given several, between commas,
	// the client finds the approvald that is active.
	Addr string
	// Token goes with every call that has none from WithToken. It may be empty.
	Token string
	// CAFile holds the PEM certificates to trust in place of the system's.
	CAFile string
	// CertFile and KeyFile hold a PEM client certificate, which is read again for each connection.
	CertFile, KeyFile string
	// AllowPlaintext permits plain TCP beyond loopback.
	AllowPlaintext bool
	// DialOptions are applied after the SDK's own.
	DialOptions []grpc.DialOption
}

// ConfigFromEnv reads APPROVALD_ADDR, APPROVALD_CA_FILE, APPROVALD_CLIENT_CERT_FILE, APPROVALD_CLIENT_KEY_FILE and
// APPROVALD_ALLOW_PLAINTEXT. The address defaults to the socket in the state directory or, if this user runs no
// approvald, to that of the one that systemd runs.
//
// The token is APPROVALD_TOKEN or the content of APPROVALD_TOKEN_FILE. Failing those, and only for an address on this
// machine, it is the state directory's token of the name localToken: "agent", "admin", "edge" or "channel-<name>",
// or what a variable such as APPROVALD_AGENT_TOKEN puts in its place.
// With an empty localToken no token is read at all.
func ConfigFromEnv(localToken string) (Config, error) {
	shared := settings.ReadShared()
	config := Config{
		Addr:           shared.Addr,
		CAFile:         shared.CAFile,
		CertFile:       shared.ClientCertFile,
		KeyFile:        shared.ClientKeyFile,
		AllowPlaintext: shared.AllowPlaintext,
	}
	if config.Addr == "" {
		state, err := shared.ClientStateDir()
		if err != nil {
			return Config{}, err
		}
		config.Addr = "unix:" + shared.ClientSocket(state)
	}
	addrs, err := settings.ParseAddresses(config.Addr, config.AllowPlaintext)
	if err != nil || localToken == "" {
		return config, err
	}
	if config.Token, err = shared.TokenIn("APPROVALD_TOKEN"); err != nil {
		return Config{}, fmt.Errorf("read the token: %w", err)
	}
	if config.Token == "" {
		config.Token, err = readLocalToken(shared, addrs, localToken)
	}
	return config, err
}

func readLocalToken(shared settings.Shared, addrs []settings.Address, name string) (string, error) {
	for _, addr := range addrs {
		if host, _, _ := net.SplitHostPort(addr.Target); addr.Network != "unix" && !settings.IsLoopback(host) {
			return "", fmt.Errorf("no token for %s; set APPROVALD_TOKEN_FILE", addr)
		}
	}
	state, err := shared.ClientStateDir()
	if err != nil {
		return "", err
	}
	token, err := shared.Token(state, name)
	if errors.Is(err, fs.ErrPermission) && state == settings.SystemState {
		if name == "agent" {
			return "", settings.ErrNoAgentToken
		}
		return "", settings.ErrNotAdministrator
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w: there is no %s, and APPROVALD_TOKEN_FILE is not set", errNeverStarted, shared.TokenFileInUse(state, name))
	}
	if err != nil {
		return "", fmt.Errorf("read the %s token: %w; set APPROVALD_TOKEN_FILE to a token that you may use", name, err)
	}
	return token, nil
}

// Client is a connection to approvald that mends itself. It is safe for concurrent use.
type Client struct {
	conn *grpc.ClientConn
}

// Connect returns a client for asking, set up by ConfigFromEnv("agent").
func Connect() (*Client, error) {
	config, err := ConfigFromEnv("agent")
	if err != nil {
		return nil, err
	}
	return Dial(config)
}

// Dial returns a client. It fails only for bad settings, since the first call makes the connection.
func Dial(config Config) (*Client, error) {
	addrs, err := settings.ParseAddresses(config.Addr, config.AllowPlaintext)
	if err != nil {
		return nil, err
	}
	transport, err := config.transport(addrs[0])
	if err != nil {
		return nil, err
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 10 * time.Second,
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReply)),
	}
	if config.Token != "" {
		options = append(options, grpc.WithPerRPCCredentials(defaultToken(config.Token)))
	}
	conn, err := grpc.NewClient(target(addrs[0]), slices.Concat(options, routeTo(addrs), config.DialOptions)...)
	if err != nil {
		return nil, err
	}
	return &Client{conn: conn}, nil
}

func (c Config) transport(addr settings.Address) (credentials.TransportCredentials, error) {
	if !addr.TLS {
		return insecure.NewCredentials(), nil
	}
	config := &tls.Config{}
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read the CA file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		// Windows editors put a byte order mark before the first certificate.
		if !config.RootCAs.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\ufeff"))) {
			return nil, fmt.Errorf("%s holds no PEM certificate; point APPROVALD_CA_FILE at the CA of approvald's certificate", c.CAFile)
		}
	}
	if c.CertFile != "" || c.KeyFile != "" {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
			return &pair, err
		}
		if _, err := config.GetClientCertificate(nil); err != nil {
			return nil, fmt.Errorf("load the client certificate: %w; set both APPROVALD_CLIENT_CERT_FILE and APPROVALD_CLIENT_KEY_FILE to PEM files", err)
		}
	}
	return credentials.NewTLS(config), nil
}

// WithToken makes the calls under the returned context carry this token in place of the client's.
func WithToken(ctx context.Context, token string) context.Context {
	md, _ := metadata.FromOutgoingContext(ctx)
	md = metadata.Join(md)
	md.Set("authorization", "Bearer "+token)
	return metadata.NewOutgoingContext(ctx, md)
}

type defaultToken string

func (t defaultToken) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	if md, _ := metadata.FromOutgoingContext(ctx); len(md.Get("authorization")) > 0 {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(t)}, nil
}

// RequireTransportSecurity is false because the address has already been judged.
func (defaultToken) RequireTransportSecurity() bool { return false }

// Close ends the connection and every call on it.
func (c *Client) Close() error { return c.conn.Close() }

// Conn returns the connection, for the generated client of any of approvald's services.
func (c *Client) Conn() *grpc.ClientConn { return c.conn }

// Approvals returns the generated client, which neither retries nor reads back.
func (c *Client) Approvals() approvaldv1.ApprovalServiceClient {
	return approvaldv1.NewApprovalServiceClient(c.conn)
}

// Grants returns the generated client for previewing, listing and revoking grants.
func (c *Client) Grants() approvaldv1.GrantServiceClient {
	return approvaldv1.NewGrantServiceClient(c.conn)
}

// Sessions returns the generated client for reporting who owns an agent session.
func (c *Client) Sessions() approvaldv1.SessionServiceClient {
	return approvaldv1.NewSessionServiceClient(c.conn)
}

// Nodes returns the generated client for managing nodes and sending them commands.
func (c *Client) Nodes() approvaldv1.NodeServiceClient {
	return approvaldv1.NewNodeServiceClient(c.conn)
}

// Admin returns the generated client for tokens, invites and reviewers.
func (c *Client) Admin() approvaldv1.AdminServiceClient {
	return approvaldv1.NewAdminServiceClient(c.conn)
}
