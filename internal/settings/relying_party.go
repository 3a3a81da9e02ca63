package settings

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strings"
)

// LocalURLVariable is how `approvalctl up` tells approvald where the page is. Passkeys use it if there is no public URL.
const LocalURLVariable = "APPROVALD_LOCAL_URL"

// EdgeOriginFile returns the file in which `approvalctl up` keeps that address while it runs.
func (s State) EdgeOriginFile() string { return s.Path("edge.url") }

// EdgeOrigin returns the content of that file, or nothing.
func (s State) EdgeOrigin() string {
	origin, _ := os.ReadFile(s.EdgeOriginFile())
	return strings.TrimSpace(string(origin))
}

// RelyingPartyAdvice is the next step after an error of RelyingParty.
const RelyingPartyAdvice = "Set APPROVALD_PUBLIC_URL to an https address with a host name, or on one machine to http://localhost:PORT, and restart."

// RelyingParty returns the host that passkeys are made for, or why browsers would refuse to use any at this site.
func (s Site) RelyingParty() (string, error) {
	u, err := url.Parse(s.Origin)
	if err != nil || s.Origin == "" {
		return "", errors.New("no public URL is set")
	}
	host := u.Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return "", fmt.Errorf("the public URL has the address %s, and browsers need a host name", host)
	}
	if u.Scheme != "https" && host != "localhost" && !strings.HasSuffix(host, ".localhost") {
		return "", errors.New("the public URL is not https")
	}
	if host != "localhost" && !strings.Contains(host, ".") {
		return "", fmt.Errorf("the public URL's host %s is not a full domain name", host)
	}
	return host, nil
}
