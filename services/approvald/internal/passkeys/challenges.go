package passkeys

import (
	"slices"
	"sync"
	"time"

	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	challengeLifetime   = 5 * time.Minute
	challengesPerPerson = 16
)

// challenge is a ceremony that has begun.
type challenge struct {
	session *webauthn.SessionData
	// purpose is a digest of all that the ceremony is good for.
	purpose keyring.Digest
	expires timestamp.Due
	// A registration rests on one of these, which must still be there when it finishes.
	codeID, passkeyID string
}

// challenges are kept in memory on purpose: no rollback or restore brings back a used one, and a restart only voids them.
type challenges struct {
	mu       sync.Mutex
	byPerson map[string][]*challenge
}

func (c *challenges) add(person string, added *challenge) {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := c.byPerson[person]
	if len(open) == challengesPerPerson {
		open = slices.Delete(open, 0, 1)
	}
	c.byPerson[person] = append(open, added)
}

// take deletes a person's challenge, whether or not the attempt goes on to succeed.
func (c *challenges) take(person, value string, purpose keyring.Digest, now timestamp.Due) (*challenge, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := c.byPerson[person]
	at := slices.IndexFunc(open, func(candidate *challenge) bool { return candidate.session.Challenge == value })
	if at < 0 {
		return nil, refusal("its challenge has been used, or was not given to this person")
	}
	taken := open[at]
	c.byPerson[person] = slices.Delete(open, at, at+1)
	switch {
	case now >= taken.expires:
		return nil, refusal("it came too late")
	case taken.purpose != purpose:
		return nil, refusal("it was made for another request or decision")
	}
	return taken, nil
}
