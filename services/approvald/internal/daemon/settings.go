package daemon

import (
	"fmt"
	"os"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Settings is what approvald takes from its environment, as text. The flags of `serve` override some of it.
type Settings struct {
	settings.Shared
	Listen              []string
	TLS                 TLSFiles
	MetricsListen       string
	PublicURL, BasePath string
	LocalURL            string
	LocalPairing        string
}

// Options is how approvald is run.
type Options struct {
	State settings.State
	// Database holds the ledger. Without one, that is a SQLite file in State.
	Database *ledger.Database
	// Shared may move the socket and the configuration file out of State.
	Shared settings.Shared
	// ConfigRequired refuses to do without the configuration file, as when it was asked for by name.
	ConfigRequired bool
	// TokenVariables are the environment's variables that give a built-in token or name its file.
	TokenVariables map[string]string
	// Listen are the addresses to serve beside the Unix socket.
	Listen        []settings.Address
	TLS           TLSFiles
	MetricsListen string
	Site          settings.Site
	// LocalOrigin is where this machine reaches the page, if that is known.
	LocalOrigin string
	// ManualPairing has an operator approve even the programs on this machine that hold the shared token.
	ManualPairing bool
	Log           *zap.Logger
	// Now is the wall clock.
	Now func() time.Time
}

// ReadSettings reads the environment.
func ReadSettings() Settings {
	return Settings{
		Shared: settings.ReadShared(),
		Listen: strings.Fields(strings.ReplaceAll(os.Getenv("APPROVALD_LISTEN"), ",", " ")),
		TLS: TLSFiles{
			Cert: os.Getenv("APPROVALD_TLS_CERT_FILE"), Key: os.Getenv("APPROVALD_TLS_KEY_FILE"), ClientCA: os.Getenv("APPROVALD_TLS_CLIENT_CA_FILE"),
		},
		MetricsListen: os.Getenv("APPROVALD_METRICS_LISTEN"),
		PublicURL:     os.Getenv("APPROVALD_PUBLIC_URL"),
		BasePath:      os.Getenv("APPROVALD_BASE_PATH"),
		LocalURL:      os.Getenv(settings.LocalURLVariable),
		LocalPairing:  os.Getenv("APPROVALD_LOCAL_PAIRING"),
	}
}

// StateOptions returns the options for working on the state directory, with nothing served but the Unix socket.
func (s Settings) StateOptions() (Options, error) {
	state, err := s.StateDir()
	options := Options{State: state, Shared: s.Shared, ConfigRequired: s.ConfigFile != "", TokenVariables: s.Tokens, Now: time.Now}
	if err != nil || !s.HasDatabase() {
		return options, err
	}
	url, err := settings.SecretFrom(settings.DatabaseVariable, s.DatabaseURL, s.DatabaseURLFile)
	if err == nil {
		options.Database, err = ledger.ParseDatabase(url, s.AllowPlaintext)
	}
	return options, err
}

// ServeOptions checks the settings and returns the options for serving, apart from the log.
func (s Settings) ServeOptions() (Options, error) {
	options, err := s.StateOptions()
	if err != nil {
		return options, err
	}
	options.TLS, options.MetricsListen, options.ManualPairing = s.TLS, s.MetricsListen, s.LocalPairing == "manual"
	if !options.ManualPairing && s.LocalPairing != "" && s.LocalPairing != "silent" {
		return options, fmt.Errorf("local pairing is %q; use silent or manual", s.LocalPairing)
	}
	for _, text := range s.Listen {
		address, err := settings.ParseAddress(text, s.AllowPlaintext)
		if err != nil {
			return options, err
		}
		options.Listen = append(options.Listen, address)
	}
	local, err := settings.ParseSite(s.LocalURL, "")
	if err != nil {
		return options, fmt.Errorf("%s: %w", settings.LocalURLVariable, err)
	}
	options.LocalOrigin = local.Origin
	options.Site, err = settings.ParseSite(s.PublicURL, s.BasePath)
	return options, err
}
