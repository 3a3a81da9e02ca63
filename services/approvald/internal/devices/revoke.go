package devices

import "github.com/approvald/approvald/services/approvald/internal/ledger"

// narrow follows the end or replacement of a device's token. One that is merely rotated keeps what rests on it.
func (s *Service) narrow(tx *ledger.Tx, deviceID string, had, has []string) error {
	if covers(has, had) {
		return nil
	}
	return s.Cascade.DeviceRevoked(tx, deviceID)
}

func (r *record) liveScopes(role string) []string {
	if t := r.live(role); t != nil {
		return t.Scopes
	}
	return nil
}
