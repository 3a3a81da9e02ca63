package login

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/settings"
)

// patience is as long as approvald's ticket lasts.
const patience = 10 * time.Minute

// awaitAnswer returns the provider's answer to the sign-in with this state, from the browser or as a pasted address.
func awaitAnswer(cmd *cobra.Command, listener net.Listener, state string) (url.Values, error) {
	answers := make(chan url.Values, 1)
	accept := func(answer url.Values) bool {
		if answer.Get("state") != state {
			return false
		}
		select {
		case answers <- answer:
		default:
		}
		return true
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+settings.LoopbackSignInPath, func(w http.ResponseWriter, r *http.Request) {
		if !accept(r.URL.Query()) {
			http.Error(w, "This answer belongs to another sign-in. Use the link that the terminal shows.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this tab. The terminal says whether you are signed in.")
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	defer func() {
		// The browser gets a moment to take its reply.
		ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
	}()
	go func() {
		for lines := bufio.NewScanner(cmd.InOrStdin()); lines.Scan(); {
			if pasted, err := url.Parse(strings.TrimSpace(lines.Text())); err == nil && accept(pasted.Query()) {
				return
			}
			cli.Stderr(cmd).Linef("That is not the address of this sign-in. Copy all of it from the browser's address bar.")
		}
	}()
	select {
	case answer := <-answers:
		return answer, nil
	case <-cmd.Context().Done():
		return nil, cmd.Context().Err()
	case <-time.After(patience):
		return nil, errors.New("nobody signed in within 10 minutes; run `approvalctl login` again")
	}
}
