// Package peer works out where an HTTP request really comes from, and whether its Origin is welcome.
package peer

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/settings"
)

// ErrUntrustedProxy is a request with forwarding headers from a peer that is not a trusted proxy.
var ErrUntrustedProxy = errors.New("this request came through a proxy that approval-edge does not trust; " +
	"name the proxy's address in --trusted-proxies")

// Policy says which proxies and origins are trusted. The zero Policy trusts none.
type Policy struct {
	proxies []netip.Prefix
	origins []string
}

// NewPolicy takes the addresses or CIDR ranges of proxies, and origins such as "https://example.com" or "*".
func NewPolicy(proxies, origins []string) (Policy, error) {
	var policy Policy
	for _, proxy := range proxies {
		prefix, err := netip.ParsePrefix(proxy)
		if addr, addrErr := netip.ParseAddr(proxy); addrErr == nil {
			prefix, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil {
			return Policy{}, fmt.Errorf("trusted proxy %q is not an IP address or a range such as 10.0.0.0/8", proxy)
		}
		policy.proxies = append(policy.proxies, prefix)
	}
	for _, origin := range origins {
		if origin != "*" {
			parsed := parseOrigin(origin)
			if parsed == nil {
				return Policy{}, fmt.Errorf("allowed origin %q is not of the form https://host[:port]", origin)
			}
			origin = parsed.String()
		}
		policy.origins = append(policy.origins, origin)
	}
	return policy, nil
}

// Facts is what edge observed about a client.
type Facts struct {
	IP netip.Addr
	// Local is a loopback peer that is not passing on someone else's request.
	Local         bool
	Origin        string
	OriginAllowed bool
}

// Observe returns the facts of r.
func (p Policy) Observe(r *http.Request) (Facts, error) {
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return Facts{}, fmt.Errorf("the peer has no IP address: %w", err)
	}
	facts := Facts{IP: remote.Addr().Unmap().WithZone(""), Origin: r.Header.Get("Origin")}
	switch forwarded, proxy := isForwarded(r.Header), p.trusts(facts.IP); {
	case forwarded && !proxy:
		return Facts{}, ErrUntrustedProxy
	case forwarded:
		facts.IP = p.client(facts.IP, r.Header)
	default:
		// A proxy on loopback that adds no header still gives itself away by the Host that it passes on.
		facts.Local = facts.IP.IsLoopback() && settings.IsLoopback((&url.URL{Host: r.Host}).Hostname())
	}
	facts.OriginAllowed = p.allows(facts, r.Host)
	return facts, nil
}

func isForwarded(header http.Header) bool {
	for name := range header {
		if name == "Forwarded" || name == "X-Real-Ip" || strings.HasPrefix(name, "X-Forwarded-") {
			return true
		}
	}
	return false
}

func (p Policy) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(p.proxies, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

// client reads X-Forwarded-For from the right, since everything left of the first stranger is that stranger's claim.
func (p Policy) client(addr netip.Addr, header http.Header) netip.Addr {
	hops := strings.Split(strings.Join(header.Values("X-Forwarded-For"), ","), ",")
	for i := len(hops) - 1; i >= 0 && p.trusts(addr); i-- {
		hop, err := netip.ParseAddr(strings.TrimSpace(hops[i]))
		if err != nil {
			break
		}
		addr = hop.Unmap().WithZone("")
	}
	return addr
}

func (p Policy) allows(facts Facts, host string) bool {
	if facts.Origin != "" && slices.Contains(p.origins, "*") {
		return true
	}
	origin := parseOrigin(facts.Origin)
	if origin == nil {
		return false
	}
	loopback := settings.IsLoopback(origin.Hostname())
	if slices.Contains(p.origins, origin.String()) || loopback && facts.Local {
		return true
	}
	// Only an address counts here. Any name could have been pointed at this machine by its owner.
	addr, _ := netip.ParseAddr(origin.Hostname())
	return strings.EqualFold(origin.Host, host) && (loopback || addr.IsPrivate())
}

// parseOrigin returns the scheme and host of text as a browser writes them, or nil.
func parseOrigin(text string) *url.URL {
	parsed, err := url.Parse(strings.ToLower(text))
	if err != nil || parsed.Scheme == "" || parsed.Host == "" {
		return nil
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	return &url.URL{Scheme: parsed.Scheme, Host: strings.TrimSuffix(parsed.Host, defaultPort)}
}
