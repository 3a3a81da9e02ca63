package doctor

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/approvald/approvald/internal/settings"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const roleTimeout = 5 * time.Second

func (c check) database(status *approvaldv1.DatabaseStatus) {
	if status == nil {
		return
	}
	if !status.GetFsync() {
		c.report(problem, "Set fsync = on in postgresql.conf.", "PostgreSQL does not sync commits, so a power cut can bring back a spent allow or a revoked token.")
	}
	if status.GetReplicas() > 0 && !status.GetSynchronous() {
		c.report(warning, "Set synchronous_standby_names in postgresql.conf, unless no replica is ever promoted.",
			"No commit waits for a replica, so a promotion can bring back a spent allow or a revoked token.")
	}
	c.otherwise("The ledger is in %s. Replicas: %d.", status.GetDescription(), status.GetReplicas())
}

// standbys says what each address is doing. It has no database if the ledger is in SQLite, or no approvald has answered.
func (c check) standbys(ctx context.Context, database *approvaldv1.DatabaseStatus) {
	// Bad settings have been reported with the first check.
	config, _ := sdk.ConfigFromEnv("")
	addrs, _ := settings.ParseAddresses(config.Addr, config.AllowPlaintext)
	active, standing := 0, 0
	for _, addr := range addrs {
		config.Addr = addr.String()
		holds, err := askHealth(ctx, config, settings.HealthActive, settings.HealthInStep)
		switch {
		case len(addrs) == 1 && (err != nil || holds[settings.HealthActive]):
		case err != nil:
			c.report(warning, "Start the approvald there, or take it out of APPROVALD_ADDR.", "%s does not answer: %s", addr, sdk.Message(err))
		case holds[settings.HealthActive]:
			active++
			c.report(fine, "", "%s is active.", addr)
		case holds[settings.HealthInStep]:
			standing++
			c.report(fine, "", "%s stands by.", addr)
		default:
			standing++
			c.report(warning, "Its log says which. Give it the active one's tokens and configuration.",
				"%s stands by, but is out of step or cannot reach the database.", addr)
		}
	}
	switch {
	case active > 1:
		c.report(problem, "Give them all the same APPROVALD_DATABASE_URL. After a promotion, stop the old primary.", "%d approvalds are active, so they have different ledgers.", active)
	case active == 0 && standing > 0 && database == nil:
		c.report(problem, "List every approvald in APPROVALD_ADDR. If they are all there, check that PostgreSQL's primary runs, and its synchronous replica.",
			"No approvald at these addresses is active.")
	case database == nil:
	case database.GetStandbys() == 0:
		c.report(warning, "Start a second approvald on the database, as docs/standby.md says.", "No approvald stands by.")
	default:
		c.otherwise("Standbys: %d. List them in APPROVALD_ADDR to check each one.", database.GetStandbys())
	}
}

// askHealth says which of these health checks hold at one address. Each role has only some of them.
func askHealth(ctx context.Context, config sdk.Config, checks ...string) (map[string]bool, error) {
	client, err := sdk.Dial(config)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, roleTimeout)
	defer cancel()
	holds := map[string]bool{}
	for _, name := range checks {
		reply, err := healthpb.NewHealthClient(client.Conn()).Check(ctx, &healthpb.HealthCheckRequest{Service: name})
		if err != nil && grpcstatus.Code(err) != codes.NotFound {
			return nil, err
		}
		holds[name] = reply.GetStatus() == healthpb.HealthCheckResponse_SERVING
	}
	return holds, nil
}
