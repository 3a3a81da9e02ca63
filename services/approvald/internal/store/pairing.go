package store

import (
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// A pairing request grants nothing, and a stranger can make one, so storing or dropping it needs no journal entry.

func pairingRequests(q ledger.Querier, now timestamp.Reading, rest string, args ...any) ([]*pb.PairingRequest, error) {
	return ledger.All(q, func(row ledger.Row) (*pb.PairingRequest, error) {
		var expires timestamp.Due
		request := &pb.PairingRequest{}
		err := row.Scan(ledger.JSON(request), &expires)
		request.ExpireTime = now.Wall(expires).Proto()
		return request, err
	}, `SELECT request, expires_at_ms FROM pairing_requests WHERE expires_at_ms > ?1 `+rest, append([]any{now.Clock}, args...)...)
}

func onePairingRequest(tx *ledger.Tx, rest, id string) (*pb.PairingRequest, error) {
	found, err := pairingRequests(tx, tx.Reading, rest, id)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// PairingRequests returns the requests that wait, newest first.
func PairingRequests(q ledger.Querier, now timestamp.Reading) ([]*pb.PairingRequest, error) {
	return pairingRequests(q, now, `ORDER BY expires_at_ms DESC`)
}

// PairingRequest returns the waiting request with that id, or nil.
func PairingRequest(tx *ledger.Tx, id string) (*pb.PairingRequest, error) {
	return onePairingRequest(tx, `AND request_id = ?2`, id)
}

// PairingRequestOf returns a device's waiting request, or nil.
func PairingRequestOf(tx *ledger.Tx, deviceID string) (*pb.PairingRequest, error) {
	return onePairingRequest(tx, `AND device_id = ?2`, deviceID)
}

// InsertPairingRequest stores a request. Its source is who it counts against.
func InsertPairingRequest(tx *ledger.Tx, r *pb.PairingRequest, source string, expires timestamp.Due) error {
	_, err := tx.Exec(`INSERT INTO pairing_requests (request_id, device_id, anonymous, source, request, expires_at_ms) VALUES (?1, ?2, ?3, ?4, ?5, ?6)`,
		r.GetId(), r.GetDeviceId(), r.GetAnonymous(), source, ledger.JSON(r), expires)
	return err
}

// DeletePairingRequest drops a request, if it is stored.
func DeletePairingRequest(tx *ledger.Tx, id string) error {
	_, err := tx.Exec(`DELETE FROM pairing_requests WHERE request_id = ?1`, id)
	return err
}

// PrunePairingRequests drops the requests that have expired.
func PrunePairingRequests(tx *ledger.Tx) error {
	_, err := tx.Exec(`DELETE FROM pairing_requests WHERE expires_at_ms <= ?1`, tx.Clock)
	return err
}

// PairingSources returns the source of each request of other devices, among the anonymous ones or the rest.
func PairingSources(q ledger.Querier, anonymous bool, exceptDeviceID string) ([]string, error) {
	return ledger.All(q, ledger.Column[string], `SELECT source FROM pairing_requests WHERE anonymous = ?1 AND device_id <> ?2`, anonymous, exceptDeviceID)
}

// SetupCode pairs the first device that presents it. It does not hold the code itself.
type SetupCode struct {
	ID, DeviceID, DeviceName string
	Digest                   []byte
	Access                   pb.SetupAccess
	Expires                  timestamp.Due
	Spent                    timestamp.Millis
	Delivered                bool
}

var setupCodeColumns = columnsOf(func(c *SetupCode) []column {
	return []column{
		{"setup_id", &c.ID}, {"digest", &c.Digest}, {"access", word(&c.Access)}, {"expires_at_ms", &c.Expires},
		{"device_id", &c.DeviceID}, {"device_name", &c.DeviceName}, {"spent_at_ms", &c.Spent}, {"delivered", &c.Delivered},
	}
})

var selectSetupCodes = setupCodeColumns.from("setup_codes")

// InsertSetupCode stores a new code, and deletes those that expired by cutoff.
func InsertSetupCode(tx *ledger.Tx, c *SetupCode, cutoff timestamp.Due) error {
	if _, err := tx.Exec(`DELETE FROM setup_codes WHERE expires_at_ms <= ?1`, cutoff); err != nil {
		return err
	}
	_, err := tx.Change(setupCodeColumns.insert("setup_codes"), setupCodeColumns.values(c)...)
	return err
}

// SetupCodeByID returns the code with that id, or nil.
func SetupCodeByID(q ledger.Querier, id string) (*SetupCode, error) {
	return setupCodeColumns.one(q, selectSetupCodes+`WHERE setup_id = ?1`, id)
}

// OpenSetupCode returns the code with that digest if the device may still use it, or nil.
func OpenSetupCode(tx *ledger.Tx, digest []byte, deviceID string) (*SetupCode, error) {
	return setupCodeColumns.one(tx, selectSetupCodes+`WHERE digest = ?1 AND expires_at_ms > ?2 AND spent_at_ms = 0 AND device_id IN ('', ?3)`, digest, tx.Clock, deviceID)
}

// ReserveSetupCode keeps a code for its DeviceID. That grants nothing yet.
func ReserveSetupCode(tx *ledger.Tx, c *SetupCode) error {
	_, err := tx.Exec(`UPDATE setup_codes SET device_id = ?2 WHERE setup_id = ?1`, c.ID, c.DeviceID)
	return err
}

// SpendSetupCode stores a code's Spent and DeviceName.
func SpendSetupCode(tx *ledger.Tx, c *SetupCode) error {
	_, err := tx.Change(`UPDATE setup_codes SET spent_at_ms = ?2, device_name = ?3 WHERE setup_id = ?1`, c.ID, c.Spent, c.DeviceName)
	return err
}

// NoteSetupDelivered notes that a code's tokens have reached its device.
func NoteSetupDelivered(tx *ledger.Tx, id string) error {
	_, err := tx.Exec(`UPDATE setup_codes SET delivered = TRUE WHERE setup_id = ?1`, id)
	return err
}
