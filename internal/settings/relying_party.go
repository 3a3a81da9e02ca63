package settings

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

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
