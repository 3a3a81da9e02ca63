package crash_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/testdb"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

// noteWriters has PostgreSQL itself record which sessions commit to any table in each epoch.
const noteWriters = `
CREATE SCHEMA proof;
CREATE TABLE proof.writers (epoch bigint, member text, pid int, began timestamptz DEFAULT now(), PRIMARY KEY (epoch, member, pid));
CREATE FUNCTION proof.note_writer() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	-- All of a takeover's transaction belongs to the epoch that it opens.
	IF TG_TABLE_NAME = 'ledger_state' THEN
		DELETE FROM proof.writers WHERE pid = pg_backend_pid() AND began = now();
	END IF;
	INSERT INTO proof.writers SELECT epoch, current_setting('proof.member'), pg_backend_pid() FROM approvald.ledger_state ON CONFLICT DO NOTHING;
	RETURN NULL;
END $$;
DO $$ DECLARE name text; BEGIN
	FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'approvald' LOOP
		EXECUTE format('CREATE TRIGGER note_writer AFTER INSERT OR UPDATE OR DELETE ON approvald.%I EXECUTE FUNCTION proof.note_writer()', name);
	END LOOP;
END $$`

// member is one of two approvalds. It has a link of its own to each server.
type member struct {
	*teststack.Stack
	name  string
	links []*link
}

func (m *member) onLinks(fault func(*link)) {
	for _, l := range m.links {
		fault(l)
	}
}

func (m *member) launch() { m.Approvald = m.StartProcess(approvald, nil, "serve") }

func (m *member) passes(check string) bool {
	client, err := sdk.Dial(sdk.Config{Addr: m.Addr})
	if err != nil {
		return false
	}
	defer client.Close()
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Second)
	defer stop()
	reply, _ := healthpb.NewHealthClient(client.Conn()).Check(ctx, &healthpb.HealthCheckRequest{Service: check})
	return reply.GetStatus() == healthpb.HealthCheckResponse_SERVING
}

// pair is an active approvald and its standby.
type pair struct {
	t               testing.TB
	postgres        *postgres
	active, standby *member
	// front is the stack of those who know both addresses.
	front *teststack.Stack
	// epoch is the database's, when the pair last settled.
	epoch int64
	// exits holds the last words of each approvald that ended by itself.
	exits []string
}

func startPair(t testing.TB, options teststack.Options) *pair {
	p := &pair{t: t, postgres: startPostgres(t)}
	join := func(name string, prepare func(teststack.Options) *teststack.Stack) *member {
		m := &member{name: name, links: []*link{newLink(t, p.postgres.primary.socket()), newLink(t, p.postgres.replica.socket())}}
		own := options
		own.Database = fmt.Sprintf("postgres://approvald@%s,%s/postgres?sslmode=disable&proof.member=%s", m.links[0].addr, m.links[1].addr, name)
		m.Stack = prepare(own)
		return m
	}
	p.active = join("a", func(own teststack.Options) *teststack.Stack { return teststack.Prepare(t, own) })
	require.Zero(t, p.active.StartProcess(approvald, nil, "init").Wait())
	testdb.Exec(t, p.postgres.url("approvald"), noteWriters)
	p.standby = join("b", p.active.PrepareStandby)
	both := teststack.Addrs(p.active.Stack, p.standby.Stack)
	options.Env = slices.Concat(options.Env, []string{"APPROVALD_ADDR=" + both})
	p.front = p.active.PrepareStandby(options)
	p.front.Addr = both
	p.active.Start()
	p.standby.launch()
	p.settle()
	return p
}

// tookOver returns who has opened an epoch since the pair last settled, if anybody.
func (p *pair) tookOver() (taker *member, epoch int64) {
	time.Sleep(150 * time.Millisecond)
	var name string
	err := p.postgres.query(`SELECT epoch, member FROM proof.writers ORDER BY epoch DESC, began LIMIT 1`, &epoch, &name)
	for _, m := range []*member{p.active, p.standby} {
		if m.Approvald.Exited() {
			logs := strings.TrimSpace(m.Approvald.Logs())
			p.exits = append(p.exits, logs[max(0, len(logs)-600):])
			m.launch()
		}
		if err == nil && epoch > p.epoch && m.name == name {
			taker = m
		}
	}
	return taker, epoch
}

func (p *pair) awaitTakeover() {
	teststack.Await(p.t, "a takeover", func() bool {
		m, _ := p.tookOver()
		return m != nil
	})
}

// settle waits until one approvald serves in a new epoch, and the other stands by.
func (p *pair) settle() {
	teststack.Await(p.t, "one approvald to be active and one to stand by", func() bool {
		m, epoch := p.tookOver()
		if m == p.standby {
			p.active, p.standby = p.standby, p.active
		}
		if m == nil || !m.passes("") || !p.standby.passes(settings.HealthInStep) {
			return false
		}
		p.epoch = epoch
		return true
	})
}

// writers returns the sessions that have committed, by epoch.
func (p *pair) writers() (all map[int64][]string) {
	require.NoError(p.t, p.postgres.query(`SELECT json_object_agg(epoch, sessions)
		FROM (SELECT epoch, json_agg(member || ' (pid ' || pid || ')') AS sessions FROM proof.writers GROUP BY epoch) AS epochs`, &all))
	return all
}
