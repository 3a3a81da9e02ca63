// Package identity knows who may call: bearer tokens, the people who review, and the invites that enrol them.
package identity

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Cascade ends what rests on a token or a person. Package cascade says what each call ends.
type Cascade interface {
	TokenEnded(tx *ledger.Tx, tokenID string) error
	TokenNameRevoked(tx *ledger.Tx, name string) error
	KeepVotes(tx *ledger.Tx, credential access.Requester) error
	ProviderSaid(tx *ledger.Tx, claims map[string][]string, dismissed map[string]bool) error
	EnrolmentEnded(tx *ledger.Tx) error
	PeopleChanged(tx *ledger.Tx, before access.Roster) error
	ResyncInboxes(who access.Identity)
	RestingOn(q ledger.Querier, person string, credentials []*pb.Holding) ([]*pb.Holding, error)
}

// Options is what Tokens and People work with.
type Options struct {
	Ledger  *ledger.Ledger
	Journal *journal.Journal
	Key     *keyring.Key
	Cascade Cascade
}
