package qq_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/services/channel-qq/qq"
	"github.com/approvald/approvald/test/internal/fakeqq"
)

var (
	ana   = qq.Chat{ID: "ANA"}
	hello = qq.Message{Text: "hello"}
)

func configOf(fake *fakeqq.Server) qq.Config {
	return qq.Config{AppID: fakeqq.AppID, Secret: fakeqq.Secret, APIURL: fake.URL + "/", TokenURL: fake.TokenURL}
}

func TestAnExpiredTokenIsReplacedAndTheCallRepeatedOnce(t *testing.T) {
	fake := fakeqq.Start(t)
	client := qq.NewClient(configOf(fake))
	require.NoError(t, client.Authenticate(t.Context()))
	fake.Advance(3 * time.Hour)

	id, err := client.Send(t.Context(), ana, hello)
	require.NoError(t, err)
	assert.Equal(t, fake.WaitMessage(fakeqq.Private("ANA"), "hello").ID, id)
	assert.Equal(t, 2, fake.Calls(fakeqq.Token))

	fake.Inject(fakeqq.Fault{Endpoint: fakeqq.Send, Status: http.StatusUnauthorized})
	_, err = client.Send(t.Context(), ana, hello)
	assert.Equal(t, qq.BadToken, qq.ProblemOf(err))
	assert.Equal(t, 4, fake.Calls(fakeqq.Send))
}

func TestWrongCredentialsAreFatalButABusyTokenEndpointIsNot(t *testing.T) {
	fake := fakeqq.Start(t)
	wrongSecret, wrongID := configOf(fake), configOf(fake)
	wrongSecret.Secret, wrongID.AppID = "hunter2", "7"
	var fatal *qq.FatalError
	for _, config := range []qq.Config{wrongSecret, wrongID} {
		require.ErrorAs(t, qq.NewClient(config).Authenticate(t.Context()), &fatal)
		assert.Equal(t, qq.BadCredentials, fatal.Cause)
	}

	fake.Inject(fakeqq.Fault{Endpoint: fakeqq.Token, Code: 100001})
	err := qq.NewClient(configOf(fake)).Authenticate(t.Context())
	assert.Equal(t, qq.RateLimited, qq.ProblemOf(err))
	assert.NotErrorAs(t, err, &fatal)
}

func TestErrorsAreReadFromEitherCodeUnderAnyStatus(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   qq.Problem
	}{
		{200, `{"id":"m","timestamp":1700000000}`, qq.NoProblem},
		{200, `{"code":304003}`, qq.LinkRefused},
		{202, `{"err_code":40034006}`, qq.ContentRefused},
		{500, `{"code":304037,"err_code":999}`, qq.KeyboardForbidden},
		{400, `{"code":999,"err_code":40054005}`, qq.Duplicate},
		{400, `{"code":999,"message":"url not allowed; s3cret"}`, qq.Rejected},
		{429, ``, qq.RateLimited},
		{504, `<html>timeout</html>`, qq.Transient},
		{200, `<html>captive portal</html>`, qq.Transient},
		{200, `{}`, qq.Transient},
		{307, ``, qq.Transient},
		{401, `{"code":11298,"err_code":40023002}`, qq.AddressRefused},
		{400, `{"code":100017,"err_code":40023001}`, qq.RateLimited},
	} {
		t.Run(fmt.Sprint(c.status, c.body), func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == qq.TokenPath {
					fmt.Fprint(w, `{"access_token":"t","expires_in":7200}`)
					return
				}
				w.Header().Set("Location", qq.TokenPath)
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			}))
			defer server.Close()
			client := qq.NewClient(qq.Config{AppID: "1", Secret: "s3cret", APIURL: server.URL, TokenURL: server.URL + qq.TokenPath})
			_, err := client.Send(t.Context(), ana, hello)
			assert.Equal(t, c.want, qq.ProblemOf(err), "%v", err)
			assert.NotContains(t, fmt.Sprint(err), "s3cret")
		})
	}
}
