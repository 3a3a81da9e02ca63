package sdk

import (
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	_ "google.golang.org/grpc/health" // lets a connection follow its server's health
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"

	"github.com/approvald/approvald/internal/settings"
)

const scheme = "approvald"

// Calls go to every approvald that says it is active, which is at most one.
const findActive = `{"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": "` + settings.HealthActive + `"}}`

func authority(addr settings.Address) string {
	if addr.Network == "unix" {
		return "localhost"
	}
	return addr.Target
}

func target(addr settings.Address) string { return scheme + ":///" + authority(addr) }

// routeTo returns the options that lead a connection to its target.
func routeTo(addrs []settings.Address) []grpc.DialOption {
	var state resolver.State
	byName := map[string]settings.Address{}
	for _, addr := range addrs {
		byName[addr.String()] = addr
		state.Addresses = append(state.Addresses, resolver.Address{Addr: addr.String(), ServerName: authority(addr)})
	}
	fixed := manual.NewBuilderWithScheme(scheme)
	fixed.InitialState(state)
	options := []grpc.DialOption{
		grpc.WithResolvers(fixed),
		// This dialer looks the host up on every attempt, so a service that comes back under a new address is found at once.
		grpc.WithContextDialer(func(ctx context.Context, name string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, byName[name].Network, byName[name].Target)
		}),
	}
	if len(addrs) == 1 {
		return append(options, grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second, Timeout: callTimeout}))
	}
	// A frozen approvald still seems active, so it is given up as soon as gRPC permits.
	return append(options, grpc.WithDefaultServiceConfig(findActive), grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 3 * time.Second}))
}
