package settings

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// maxSocketPath is what fits in a sockaddr_un on Linux and macOS alike.
const maxSocketPath = 103

// Address is where approvald listens.
type Address struct {
	// Network is "unix" or "tcp".
	Network string
	// Target is a path, or a host and port.
	Target string
	TLS    bool
}

// ParseAddress reads "unix:PATH", "HOST:PORT" (TLS) or "tcp://HOST:PORT" (plain).
// Plain TCP beyond loopback needs allowPlaintext.
func ParseAddress(text string, allowPlaintext bool) (Address, error) {
	text = strings.TrimSpace(text)
	if path, ok := strings.CutPrefix(text, "unix:"); ok || strings.HasPrefix(text, "/") {
		path = strings.TrimPrefix(path, "//")
		if path == "" || len(path) > maxSocketPath {
			return Address{}, fmt.Errorf("the socket path %q must be 1 to %d bytes long; set APPROVALD_SOCKET to a shorter one", path, maxSocketPath)
		}
		return Address{Network: "unix", Target: path}, nil
	}
	target, plain := strings.CutPrefix(text, "tcp://")
	target = strings.TrimPrefix(target, "tls://")
	host, port, err := net.SplitHostPort(target)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return Address{}, fmt.Errorf("%q is not an address; write unix:PATH, HOST:PORT for TLS, or tcp://HOST:PORT for plain TCP", text)
	}
	if plain && !allowPlaintext && !IsLoopback(host) {
		return Address{}, fmt.Errorf("%s would carry tokens unencrypted beyond this machine; drop tcp:// to use TLS, or set APPROVALD_ALLOW_PLAINTEXT=1", text)
	}
	return Address{Network: "tcp", Target: target, TLS: !plain}, nil
}

// ParseAddresses reads one address, or those of several approvalds between commas.
func ParseAddresses(text string, allowPlaintext bool) ([]Address, error) {
	var all []Address
	for part := range strings.SplitSeq(strings.Trim(text, ", "), ",") {
		address, err := ParseAddress(part, allowPlaintext)
		// A socket's path may hold a comma.
		if err != nil && len(all) > 0 && all[len(all)-1].Network == "unix" && !strings.Contains(part, ":") {
			all[len(all)-1].Target += "," + part
			continue
		}
		if err != nil {
			return nil, err
		}
		if len(all) > 0 && address.TLS != all[0].TLS {
			return nil, fmt.Errorf("only one of %s and %s uses TLS; write all the addresses in the same form", all[0], address)
		}
		all = append(all, address)
	}
	return all, nil
}

// String returns the form that ParseAddress reads.
func (a Address) String() string {
	switch {
	case a.Network == "unix":
		return "unix:" + a.Target
	case a.TLS:
		return a.Target
	}
	return "tcp://" + a.Target
}

// IsLoopback reports whether host is localhost or a loopback address.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.Unmap().IsLoopback()
}
