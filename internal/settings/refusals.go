package settings

import "errors"

// Why a user gets no token from a packaged install. An agent may read these, so they name no way to get one.
var (
	ErrNoAgentToken     = errors.New("this user has no agent token; ask the person who runs approvald for one")
	ErrNotAdministrator = errors.New("only the person who runs this machine's approvald may do that")
)
