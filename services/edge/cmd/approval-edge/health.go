package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/edgesettings"
)

// checkHealth asks the running edge for /readyz, for containers that have neither a shell nor curl.
func checkHealth(chosen edgesettings.Settings) error {
	host, port, err := net.SplitHostPort(chosen.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	scheme := "http"
	if chosen.CertFile != "" {
		scheme = "https"
	}
	// The certificate names the public host rather than this address, and the probe carries no secret.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := (&http.Client{Transport: transport, Timeout: 5 * time.Second}).Get(scheme + "://" + net.JoinHostPort(host, port) + "/readyz")
	if err != nil {
		return failure{err}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return failure{fmt.Errorf("not ready: %s", strings.TrimSpace(string(body)))}
	}
	fmt.Println("ready")
	return nil
}
