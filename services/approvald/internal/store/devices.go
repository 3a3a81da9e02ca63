package store

import (
	"maps"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Device is a paired device.
type Device struct {
	ID, PublicKey, Label, RemoteIP string
	Description                    *pb.DeviceDescription
	Scopes                         []string
	Method                         pb.PairingMethod
	Created, Approved, LastSeen    timestamp.Millis
	// Expires is set for a browser that signed in through the provider.
	Expires timestamp.Due
	// Tokens has one entry for each approved role.
	Tokens map[string]*DeviceToken
}

// DeviceToken is what a device's secret for one role is derived from.
type DeviceToken struct {
	DeviceID, Role, Salt string
	Scopes               []string
	// Collectable lets the device fetch the token once with no credential but its key.
	Collectable                         bool
	Created, Rotated, Revoked, LastUsed timestamp.Millis
}

var deviceColumns = columnsOf(func(d *Device) []column {
	if d.Description == nil {
		d.Description = &pb.DeviceDescription{}
	}
	return []column{
		{"device_id", &d.ID}, {"public_key", &d.PublicKey}, {"description", ledger.JSON(d.Description)}, {"label", &d.Label},
		{"scopes", spaced{&d.Scopes}}, {"remote_ip", &d.RemoteIP}, {"pairing_method", word(&d.Method)},
		{"created_at_ms", &d.Created}, {"approved_at_ms", &d.Approved}, {"last_seen_at_ms", &d.LastSeen}, {"expires_at_ms", &d.Expires},
	}
})

var deviceTokenColumns = columnsOf(func(t *DeviceToken) []column {
	return []column{
		{"device_id", &t.DeviceID}, {"role", &t.Role}, {"salt", &t.Salt}, {"scopes", spaced{&t.Scopes}}, {"collectable", &t.Collectable},
		{"created_at_ms", &t.Created}, {"rotated_at_ms", &t.Rotated}, {"revoked_at_ms", &t.Revoked}, {"last_used_at_ms", &t.LastUsed},
	}
})

var (
	selectDevices = `SELECT d.` + strings.Join(deviceColumns.names, ", d.") + `, t.` + strings.Join(deviceTokenColumns.names, ", t.") +
		` FROM devices d JOIN device_tokens t ON t.device_id = d.device_id `
	upsertDevice      = deviceColumns.upsert("devices", "device_id")
	upsertDeviceToken = deviceTokenColumns.upsert("device_tokens", "device_id, role")
)

// scanDevice reads a device with one of its tokens.
func scanDevice(row ledger.Row) (*Device, error) {
	d, t := &Device{}, &DeviceToken{}
	err := row.Scan(append(deviceColumns.values(d), deviceTokenColumns.values(t)...)...)
	d.Tokens = map[string]*DeviceToken{t.Role: t}
	return d, err
}

// readDevices needs a query that keeps each device's rows together.
func readDevices(q ledger.Querier, query string, args ...any) (devices []*Device, _ error) {
	rows, err := ledger.All(q, scanDevice, query, args...)
	for _, row := range rows {
		if last := len(devices) - 1; last >= 0 && devices[last].ID == row.ID {
			maps.Copy(devices[last].Tokens, row.Tokens)
		} else {
			devices = append(devices, row)
		}
	}
	return devices, err
}

// Devices returns every device, last approved first.
func Devices(q ledger.Querier) ([]*Device, error) {
	return readDevices(q, selectDevices+`ORDER BY d.approved_at_ms DESC, d.device_id`)
}

// DeviceByID returns nil for a device that is not paired.
func DeviceByID(q ledger.Querier, id string) (*Device, error) {
	found, err := readDevices(q, selectDevices+`WHERE d.device_id = ?1`, id)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// SaveDevice stores a device with its tokens.
func SaveDevice(tx *ledger.Tx, d *Device) error {
	if _, err := tx.Change(upsertDevice, deviceColumns.values(d)...); err != nil {
		return err
	}
	for _, t := range d.Tokens {
		if _, err := tx.Change(upsertDeviceToken, deviceTokenColumns.values(t)...); err != nil {
			return err
		}
	}
	return nil
}

// NoteDeviceSeen stores only what signing in with a token changes, which gives the device nothing new.
func NoteDeviceSeen(tx *ledger.Tx, d *Device, t *DeviceToken) error {
	_, err := tx.Exec(`UPDATE devices SET description = ?2, remote_ip = ?3, last_seen_at_ms = ?4 WHERE device_id = ?1`,
		d.ID, ledger.JSON(d.Description), d.RemoteIP, d.LastSeen)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`UPDATE device_tokens SET collectable = ?3, last_used_at_ms = ?4 WHERE device_id = ?1 AND role = ?2`, d.ID, t.Role, t.Collectable, t.LastUsed)
	return err
}

// NoteDeviceLeft records that a device was connected until now.
func NoteDeviceLeft(tx *ledger.Tx, id string) error {
	_, err := tx.Exec(`UPDATE devices SET last_seen_at_ms = ?2 WHERE device_id = ?1`, id, tx.Now)
	return err
}

// DeleteDevice deletes a device. Tables that refer to it cascade.
func DeleteDevice(tx *ledger.Tx, id string) error {
	_, err := tx.Change(`DELETE FROM devices WHERE device_id = ?1`, id)
	return err
}

// DeleteDeviceToken takes one role from a device.
func DeleteDeviceToken(tx *ledger.Tx, id, role string) error {
	_, err := tx.Change(`DELETE FROM device_tokens WHERE device_id = ?1 AND role = ?2`, id, role)
	return err
}
