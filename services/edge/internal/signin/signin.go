// Package signin serves the steps of an OpenID Connect sign-in that come before a browser has a credential.
// approvald judges them all; the page hands over the provider's code in its handshake.
package signin

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/approvald/approvald/internal/settings"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const callTimeout = 15 * time.Second

// Handler serves the paths under basePath + "/signin/". page gets the provider's answers that are not for a terminal.
func Handler(approvald grpc.ClientConnInterface, basePath string, page http.Handler) http.Handler {
	service, mux := approvaldv1.NewSignInServiceClient(approvald), http.NewServeMux()
	mux.Handle("GET "+basePath+"/signin/provider", answer(func(ctx context.Context) (map[string]string, error) {
		provider, err := service.GetProvider(ctx, &approvaldv1.GetProviderRequest{})
		return map[string]string{"name": provider.GetName()}, err
	}))
	mux.Handle("POST "+basePath+"/signin/begin", answer(func(ctx context.Context) (map[string]string, error) {
		begun, err := service.BeginSignIn(ctx, &approvaldv1.BeginSignInRequest{})
		return map[string]string{"url": begun.GetUrl(), "ticket": begun.GetTicket()}, err
	}))
	mux.HandleFunc("GET "+basePath+settings.SignInCallbackPath, func(w http.ResponseWriter, r *http.Request) {
		if terminal := terminalOf(r.URL.Query()); terminal != "" {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("Referrer-Policy", "no-referrer")
			http.Redirect(w, r, terminal, http.StatusSeeOther)
			return
		}
		r = r.Clone(r.Context())
		r.URL.Path = basePath + "/"
		page.ServeHTTP(w, r)
	})
	return mux
}

// terminalOf returns where `approvalctl login` waits for an answer whose state ends in a port. That is always on
// the browser's own machine, so a sign-in link that somebody else began gives them nothing.
func terminalOf(answer url.Values) string {
	_, port, _ := strings.Cut(answer.Get("state"), ".")
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return ""
	}
	passed := url.Values{}
	for _, name := range []string{"state", "code", "error"} {
		if answer.Has(name) {
			passed.Set(name, answer.Get(name))
		}
	}
	return (&url.URL{Scheme: "http", Host: net.JoinHostPort("127.0.0.1", port), Path: settings.LoopbackSignInPath, RawQuery: passed.Encode()}).String()
}

func answer(call func(context.Context) (map[string]string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
		defer cancel()
		body, err := call(ctx)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err != nil {
			body = map[string]string{"message": "approvald is unavailable"}
			if sdk.Reason(err) != approvaldv1.ErrorReason_ERROR_REASON_UNSPECIFIED {
				body = map[string]string{"message": status.Convert(err).Message(), "nextStep": sdk.NextStep(err)}
			}
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_ = json.NewEncoder(w).Encode(body) // the browser has gone
	}
}
