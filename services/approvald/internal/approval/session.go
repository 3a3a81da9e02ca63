package approval

import (
	"crypto/sha256"
	"encoding/hex"
)

// SessionTag tells sessions apart without giving their keys away. It is empty for a request that has none.
func (r *Record) SessionTag() string {
	key := r.Source.GetSessionKey()
	if key == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(r.Requester.Key() + "\x00" + key))
	return hex.EncodeToString(digest[:4])
}
