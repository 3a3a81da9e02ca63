// Package edgesettings defines approval-edge's settings once, for edge and for `approvalctl up`, which passes them on.
package edgesettings

import (
	"crypto/tls"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// The variables that other programs read too.
const (
	ListenVariable = "APPROVALD_EDGE_LISTEN"
	CertVariable   = "APPROVALD_EDGE_TLS_CERT_FILE"
	KeyVariable    = "APPROVALD_EDGE_TLS_KEY_FILE"
)

// DefaultListen is where edge listens unless it is told otherwise.
const DefaultListen = "127.0.0.1:18789"

// Settings are what an operator can choose.
type Settings struct {
	Listen            string
	CertFile, KeyFile string
	PublicURL         string
	BasePath          string
	// These two are lists, for Split.
	TrustedProxies, AllowedOrigins string
	Page                           bool
}

// Flags returns a flag for each setting, which writes to s.
func (s *Settings) Flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("edge", pflag.ContinueOnError)
	bind := func(name, variable string) {
		flag := flags.Lookup(name)
		flag.Usage += " [" + variable + "]"
		flag.Annotations = map[string][]string{variableAnnotation: {variable}}
	}
	text := func(target *string, name, variable, fallback, usage string) {
		flags.StringVar(target, name, fallback, usage)
		bind(name, variable)
	}
	text(&s.Listen, "listen", ListenVariable, DefaultListen, "the `HOST:PORT` of the page and the APIs; port 0 picks a free one")
	text(&s.CertFile, "tls-cert", CertVariable, "", "serve HTTPS with this PEM certificate `file`")
	text(&s.KeyFile, "tls-key", KeyVariable, "", "the certificate's PEM key `file`")
	text(&s.PublicURL, "public-url", "APPROVALD_PUBLIC_URL", "", "the `URL` at which people reach the page, for links")
	text(&s.BasePath, "base-path", "APPROVALD_BASE_PATH", "", "serve under this `path`")
	text(&s.TrustedProxies, "trusted-proxies", "APPROVALD_EDGE_TRUSTED_PROXIES", "", "`addresses` or CIDR ranges of reverse proxies, separated by commas")
	text(&s.AllowedOrigins, "allowed-origins", "APPROVALD_EDGE_ALLOWED_ORIGINS", "", "further browser `origins` that may connect, separated by commas")
	flags.BoolVar(&s.Page, "page", true, "serve the approval page; --page=false turns it off")
	bind("page", "APPROVALD_EDGE_PAGE")
	return flags
}

const variableAnnotation = "variable"

// Variable returns the environment variable behind one of Flags, or "" for any other flag.
func Variable(flag *pflag.Flag) string { return strings.Join(flag.Annotations[variableAnnotation], "") }

// ApplyEnvironment sets each of Flags that the command line left alone from its variable.
func ApplyEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		value := strings.TrimSpace(os.Getenv(Variable(flag)))
		if value == "" || flag.Changed || err != nil {
			return
		}
		if err = flags.Set(flag.Name, value); err != nil {
			err = fmt.Errorf("%s: %w", Variable(flag), err)
		}
	})
	return err
}

// Split returns the items of a list that commas or spaces separate.
func Split(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// Certificate reads the certificate and its key. It returns nil if neither is set.
func (s Settings) Certificate() (*tls.Certificate, error) {
	if s.CertFile == "" && s.KeyFile == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(s.CertFile, s.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("load the TLS certificate: %w; --tls-cert and --tls-key must both name PEM files", err)
	}
	return &pair, nil
}
