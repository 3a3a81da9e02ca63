package daemon

import (
	"errors"

	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/signin"
	"github.com/approvald/approvald/services/approvald/internal/timers"
)

// wireSignIn connects signing in with the devices and tokens that it gives out, and lists accounts and votes under their people.
func (d *Daemon) wireSignIn(identities identity.Options, people *identity.People) (err error) {
	d.signIns, err = signin.Open(d.running, signin.Options{
		Options: identities, People: people, Tokens: d.tokens, EndBrowsers: d.devices.SignOutAllOf, Log: d.Log,
	})
	people.Track(d.signIns.Holder())
	people.Track(identity.Holder{List: d.approvals.HeldVotes})
	return errors.Join(err, d.devices.AcceptSignIns(d.running, d.signIns))
}

// expireCredentials ends what ran out while approvald was stopped, before anything is served, and the rest as it does.
func (d *Daemon) expireCredentials() {
	for _, queue := range []*timers.Queue{d.tokens.Expiries, d.devices.Expiries, d.signIns.Expiries} {
		_ = queue.Fire() // Run tries again, and logs why
		d.background.Go(func() { queue.Run(d.running, d.Log) })
	}
}
