package daemon

import (
	"cmp"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// passkeySite is the one place at which passkeys work.
func (o Options) passkeySite() settings.Site {
	return settings.Site{Origin: cmp.Or(o.Site.Origin, o.LocalOrigin), BasePath: o.Site.BasePath}
}

// passkeyHolders returns the people who have a passkey that works there.
func (o Options) passkeyHolders(q ledger.Querier) ([]string, error) {
	host, _ := o.passkeySite().RelyingParty() // with none, nobody has one
	// A check before an upgrade meets a file that has not been migrated yet.
	if o.Database == nil {
		if migrated, err := store.HasTable(q, "passkeys"); !migrated {
			return nil, err
		}
	}
	return store.PeopleWithPasskeys(q, host)
}
