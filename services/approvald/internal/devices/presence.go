package devices

import (
	"go.uber.org/zap"

	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// presence tells those who list devices when one comes or goes, which the journal has no entry for.
type presence struct{ *Service }

func (p presence) Opened(conn *connections.Conn) error {
	if conn.Caller.DeviceID != "" {
		p.Journal.Changed("device")
	}
	return nil
}

func (p presence) Closed(conn *connections.Conn) {
	id := conn.Caller.DeviceID
	if id == "" {
		return
	}
	if p.Ledger.Now().Sub(conn.OpenedAt) >= lastSeenPrecision {
		if err := p.Ledger.Write(func(tx *ledger.Tx) error { return store.NoteDeviceLeft(tx, id) }); err != nil {
			p.Log.Debug("cannot note when a device was last seen", zap.String("device", id), zap.Error(err))
		}
	}
	p.Journal.Changed("device")
}
