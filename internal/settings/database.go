package settings

import "os"

// DatabaseVariable, or its _FILE form, gives the URL of a ledger in PostgreSQL.
const DatabaseVariable = "APPROVALD_DATABASE_URL"

// The names of approvald's gRPC health checks, beside the empty one. HealthActive is how a client with several
// addresses chooses, and lasts until the last card is finished. HealthRunning also holds on a standby.
// Only a standby has HealthInStep, which holds while its tokens and configuration are those in force.
const (
	HealthActive  = "approvald.active"
	HealthRunning = "approvald.running"
	HealthInStep  = "approvald.in-step"
)

// HasDatabase reports whether the environment names a PostgreSQL database.
func (s Shared) HasDatabase() bool { return s.DatabaseURL != "" || s.DatabaseURLFile != "" }

// DatabaseNote returns the path of the file which says that the ledger is in PostgreSQL.
func (s State) DatabaseNote() string { return s.Path("ledger-in-postgresql") }

// UsesDatabase reports whether approvald last ran here with its ledger in PostgreSQL.
func (s State) UsesDatabase() bool {
	_, err := os.Stat(s.DatabaseNote())
	return err == nil
}
