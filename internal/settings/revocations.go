package settings

// Revocations returns the path of the record of revocations, which outlives a restore.
func (s State) Revocations() string { return s.Path("revocations") }
