package settings

import (
	"os"
	"strconv"
	"strings"
)

// Shared is one reading of the variables that mean the same to every program. An unset one is empty,
// so the zero value gives every default.
type Shared struct {
	// Addr is approvald's address. The three files are for reaching it over TLS.
	Addr, CAFile, ClientCertFile, ClientKeyFile string
	// AllowPlaintext opts in to plain TCP beyond loopback.
	AllowPlaintext      bool
	ConfigFile          string
	LogLevel, LogFormat string
	// DatabaseURL or DatabaseURLFile puts the ledger into PostgreSQL. Only approvald connects to that.
	DatabaseURL, DatabaseURLFile string

	stateDir, stateHome, socket string
	// Tokens holds the variables that give a token or name its file. Which ones matter depends on the configured channels.
	Tokens map[string]string
}

// ReadShared reads them from the environment.
func ReadShared() Shared {
	s := Shared{
		Addr:           os.Getenv("APPROVALD_ADDR"),
		CAFile:         os.Getenv("APPROVALD_CA_FILE"),
		ClientCertFile: os.Getenv("APPROVALD_CLIENT_CERT_FILE"),
		ClientKeyFile:  os.Getenv("APPROVALD_CLIENT_KEY_FILE"),
		ConfigFile:     os.Getenv("APPROVALD_CONFIG"),
		LogLevel:       os.Getenv("APPROVALD_LOG_LEVEL"),
		LogFormat:      os.Getenv("APPROVALD_LOG_FORMAT"),
		stateDir:       os.Getenv("APPROVALD_STATE_DIR"),
		stateHome:      os.Getenv("XDG_STATE_HOME"),
		socket:         os.Getenv("APPROVALD_SOCKET"),
		Tokens:         map[string]string{},
	}
	s.DatabaseURL, s.DatabaseURLFile = os.Getenv(DatabaseVariable), os.Getenv(DatabaseVariable+"_FILE")
	s.AllowPlaintext, _ = strconv.ParseBool(os.Getenv("APPROVALD_ALLOW_PLAINTEXT"))
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "APPROVALD_") && strings.Contains(name, "_TOKEN") {
			s.Tokens[name] = value
		}
	}
	return s
}
