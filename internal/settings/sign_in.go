package settings

import (
	"crypto/sha256"
	"fmt"
)

// SignInCallbackPath is where, below the base path, the OpenID Connect provider sends people back to.
const SignInCallbackPath = "/signin/callback"

// LoopbackSignInPath is where edge passes that answer on to `approvalctl login`.
const LoopbackSignInPath = "/approvalctl-login"

// LoginFile returns where `approvalctl login` keeps its token for the approvald at one address, so that no other is sent it.
func (s State) LoginFile(addr string) string {
	return s.Path("logins", fmt.Sprintf("%.8x.token", sha256.Sum256([]byte(addr))))
}
