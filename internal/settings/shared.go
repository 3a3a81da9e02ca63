package settings

import "os"

// Shared holds the variables that mean the same to every program, as they are written. An unset one is empty.
type Shared struct {
	// Addr is approvald's address. The three files are for reaching it over TLS.
	Addr, CAFile, ClientCertFile, ClientKeyFile string
	ConfigFile                                  string
	LogLevel, LogFormat                         string
}

// ReadShared reads them from the environment.
func ReadShared() Shared {
	return Shared{
		Addr:           os.Getenv("APPROVALD_ADDR"),
		CAFile:         os.Getenv("APPROVALD_CA_FILE"),
		ClientCertFile: os.Getenv("APPROVALD_CLIENT_CERT_FILE"),
		ClientKeyFile:  os.Getenv("APPROVALD_CLIENT_KEY_FILE"),
		ConfigFile:     os.Getenv("APPROVALD_CONFIG"),
		LogLevel:       os.Getenv("APPROVALD_LOG_LEVEL"),
		LogFormat:      os.Getenv("APPROVALD_LOG_FORMAT"),
	}
}
