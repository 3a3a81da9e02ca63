package store

import "github.com/approvald/approvald/services/approvald/internal/ledger"

// PushSubscription is where a device takes Web Push messages.
type PushSubscription struct {
	DeviceID, Endpoint string
	P256DH, Auth       []byte
	// Scopes are those of the connection that subscribed.
	Scopes []string
}

var pushColumns = columnsOf(func(s *PushSubscription) []column {
	return []column{{"device_id", &s.DeviceID}, {"endpoint", &s.Endpoint}, {"p256dh", &s.P256DH}, {"auth", &s.Auth}, {"scopes", spaced{&s.Scopes}}}
})

var upsertPushSubscription = pushColumns.upsert("push_subscriptions", "device_id") +
	`WHERE (push_subscriptions.endpoint, push_subscriptions.p256dh, push_subscriptions.auth, push_subscriptions.scopes)
		<> (excluded.endpoint, excluded.p256dh, excluded.auth, excluded.scopes)`

// PushSubscriptions returns all of them.
func PushSubscriptions(q ledger.Querier) ([]*PushSubscription, error) {
	return pushColumns.all(q, pushColumns.from("push_subscriptions"))
}

// SavePushSubscription reports whether the device had none, or another.
func SavePushSubscription(tx *ledger.Tx, s *PushSubscription) (bool, error) {
	return changed(tx.Change(upsertPushSubscription, pushColumns.values(s)...))
}

// DeletePushSubscription reports whether the device had one. If an endpoint is given, any other is left alone.
func DeletePushSubscription(tx *ledger.Tx, deviceID, endpoint string) (bool, error) {
	return changed(tx.Change(`DELETE FROM push_subscriptions WHERE device_id = ?1 AND (?2 = '' OR endpoint = ?2)`, deviceID, endpoint))
}
