package sdk_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

func list(t *testing.T, config sdk.Config) error {
	client, err := sdk.Dial(config)
	require.NoError(t, err)
	defer client.Close()
	_, err = client.Approvals().ListApprovals(t.Context(), &approvaldv1.ListApprovalsRequest{})
	return err
}

func TestTCPWithAndWithoutTLS(t *testing.T) {
	t.Parallel()
	serverCert, serverKey := teststack.Certificate(t)
	clientCert, clientKey := teststack.Certificate(t)
	secure, plain := teststack.FreeAddr(t), "tcp://"+teststack.FreeAddr(t)
	stack := teststack.New(t, teststack.Options{Env: []string{
		"APPROVALD_LISTEN=" + secure + "," + plain, "APPROVALD_TLS_CLIENT_CA_FILE=" + clientCert,
		"APPROVALD_TLS_CERT_FILE=" + serverCert, "APPROVALD_TLS_KEY_FILE=" + serverKey,
	}})
	token := stack.Token("admin")

	require.NoError(t, list(t, sdk.Config{Addr: plain, Token: token}))
	require.NoError(t, list(t, sdk.Config{Addr: secure, Token: token, CAFile: serverCert, CertFile: clientCert, KeyFile: clientKey}))
	require.Error(t, list(t, sdk.Config{Addr: secure, Token: token, CAFile: serverCert}), "no client certificate")

	err := list(t, sdk.Config{Addr: secure, Token: token, CAFile: clientCert, CertFile: clientCert, KeyFile: clientKey})
	assert.Contains(t, sdk.Message(err), "unknown authority")
	assert.Contains(t, sdk.NextStep(err), "APPROVALD_CA_FILE")
}

func TestBadSettingsAreRefusedBeforeAnyConnection(t *testing.T) {
	notPEM := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(notPEM, []byte("hello"), 0o600))
	for says, config := range map[string]sdk.Config{
		"APPROVALD_ALLOW_PLAINTEXT": {Addr: "tcp://approvald.invalid:7443"},
		"is not an address":         {Addr: "localhost"},
		"no PEM certificate":        {Addr: "localhost:7443", CAFile: notPEM},
		"APPROVALD_CLIENT_KEY_FILE": {Addr: "localhost:7443", CertFile: notPEM},
	} {
		_, err := sdk.Dial(config)
		assert.ErrorContains(t, err, says)
	}
}

func TestATokenPerCallReplacesTheClients(t *testing.T) {
	stack := newStack(t)
	asAdmin := sdk.WithToken(sdk.WithToken(t.Context(), "replaced"), stack.Token("admin"))
	for _, client := range []*sdk.Client{stack.Dial(""), stack.Client("agent")} {
		_, err := client.Admin().ListTokens(t.Context(), &approvaldv1.ListTokensRequest{})
		require.Error(t, err)
		_, err = client.Admin().ListTokens(asAdmin, &approvaldv1.ListTokensRequest{})
		require.NoError(t, err)
	}
	_, err := stack.Client("admin").Admin().ListTokens(sdk.WithToken(t.Context(), ""), &approvaldv1.ListTokensRequest{})
	assert.Equal(t, approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED, sdk.Reason(err), "an empty token must not fall back")
}

func TestTheLocalTokenIsOnlyForThisMachine(t *testing.T) {
	state := teststack.Prepare(t, teststack.Options{}).State
	require.NoError(t, os.Mkdir(state.Path("tokens"), 0o700))
	require.NoError(t, os.WriteFile(state.TokenFile("agent"), []byte("\ufefflocal\r\n"), 0o600))
	for _, name := range []string{"APPROVALD_ADDR", "APPROVALD_SOCKET", "APPROVALD_TOKEN", "APPROVALD_TOKEN_FILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("APPROVALD_STATE_DIR", string(state))
	token := func(name string) string {
		config, err := sdk.ConfigFromEnv(name)
		require.NoError(t, err)
		return config.Token
	}
	assert.Equal(t, "local", token("agent"))

	t.Setenv("APPROVALD_ADDR", "approvald.invalid:7443")
	_, err := sdk.ConfigFromEnv("agent")
	require.ErrorContains(t, err, "APPROVALD_TOKEN_FILE")

	t.Setenv("APPROVALD_TOKEN", "given")
	assert.Equal(t, "given", token("agent"))
	assert.Empty(t, token(""))
}
