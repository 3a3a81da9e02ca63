package access

// AskedBy reports whether the caller is the agent token that made the request. Such a caller may read, list and follow
// the record, and never review it.
func (c Consent) AskedBy(caller *Caller) bool {
	return caller.Role == Agent && !caller.Revoked() && c.Requester.Is(caller)
}
