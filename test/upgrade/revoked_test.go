package upgrade_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

// power is something that lets somebody in, or lets a command run.
type power struct {
	works func() bool
	end   func()
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{Stack: teststack.New(t, teststack.Options{Config: "channels: {telegram: {}}\n"}), t: t, facts: facts{Secrets: fields{}, Others: fields{}}}
	s.edge = s.StartEdge()
	return s
}

func (s *site) comeBack() {
	s.Start()
	s.edge = s.StartEdge()
}

func (s *site) signsIn(secret string) bool {
	_, err := pb.NewDeviceServiceClient(s.Dial(secret).Conn()).WhoAmI(s.t.Context(), &pb.WhoAmIRequest{})
	return err == nil
}

func (s *site) connects(options gw.Options) bool {
	return s.edge.Open(options).Handshake(s.t.Context()) == nil
}

// givePowers makes one of each kind, with names that begin with prefix.
func (s *site) givePowers(prefix string) map[string]power {
	ctl := func(args ...string) func() { return func() { s.MustCtl(args...) } }
	secret := s.NewAgentToken(prefix + "token")
	grant := s.answer(s.ask("agent", "", command("make "+prefix)), pb.Decision_DECISION_ALLOW_ALWAYS, nil).GetOutcome().GetGrantId()
	powers := map[string]power{
		"token": {func() bool { return s.signsIn(secret) }, ctl("token", "revoke", prefix+"token")},
		"grant": {func() bool {
			response, _ := s.as("agent").Approvals().RequestApproval(s.t.Context(), &pb.RequestApprovalRequest{Action: command("make " + prefix), UseGrants: true})
			return response.GetApproval().GetStatus() == pb.Status_STATUS_ALLOWED
		}, ctl("grants", "revoke", grant)},
	}
	for _, method := range []string{"device.pair.remove", "device.token.revoke", "device.token.rotate"} {
		name := prefix + method
		call := params{"deviceId": s.pair(name, program(name, nil)).Device().ID}
		if method != "device.pair.remove" {
			call["role"] = "operator"
		}
		powers[method] = power{
			func() bool { return s.connects(program(name, s.ownToken(name))) },
			func() { s.edge.Connect(gw.Options{Scopes: gw.Scopes("admin")}).Must(method, call) },
		}
	}

	account := chatAccount(prefix + "42")
	chat := func() pb.ChannelServiceClient { return pb.NewChannelServiceClient(s.as("channel-telegram").Conn()) }
	_, err := chat().RedeemChatInvite(s.t.Context(), &pb.RedeemChatInviteRequest{Sender: account, Code: s.invite(prefix+"ana", false)})
	require.NoError(s.t, err)
	powers["reviewer"] = power{func() bool {
		_, err := s.as("channel-telegram").Approvals().ListApprovals(s.t.Context(), &pb.ListApprovalsRequest{Sender: account})
		return err == nil
	}, ctl("reviewers", "remove", prefix+"ana")}

	redeems := func(code string) bool { return s.connects(s.browser(sdk.NewID(), fields{"bootstrapToken": code})) }
	withdrawn, used := s.invite(prefix+"ben", false), s.invite(prefix+"cy", false)
	powers["withdrawn invite"] = power{func() bool { return redeems(withdrawn) }, ctl("reviewers", "remove", prefix+"ben")}
	powers["used invite"] = power{func() bool { return redeems(used) }, func() { require.True(s.t, redeems(used)) }}

	setup, _ := s.setupCode()
	pairs := func() bool { return s.connects(withAuth(node(sdk.NewID()).Options(), fields{"bootstrapToken": setup})) }
	powers["used setup code"] = power{pairs, func() { require.True(s.t, pairs()) }}
	return powers
}

func assertPowers(t *testing.T, powers map[string]power, work bool) {
	t.Helper()
	for name, p := range powers {
		assert.Equal(t, work, p.works(), "whether the %s works", name)
	}
}

func (s *site) backUp() string {
	file := filepath.Join(s.t.TempDir(), "backup.tgz")
	s.MustCtl("backup", file)
	return file
}

func TestWhatWasRevokedStaysSoWhenTheLedgerGoesBack(t *testing.T) {
	for name, goBack := range map[string]func(s *site, backup string){
		"a restore": func(s *site, backup string) {
			assert.Contains(s.t, s.MustCtl("restore", "--replace", backup), "stays revoked")
		},
		"a restore over a ruined ledger": func(s *site, backup string) {
			require.NoError(s.t, os.WriteFile(s.State.Ledger(), []byte("ruined"), 0o600))
			s.MustCtl("restore", "--replace", backup)
		},
		"a lost journal": func(s *site, _ string) { require.NoError(s.t, os.Remove(s.State.Ledger()+"-wal")) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			ended, kept := s.givePowers("a"), s.givePowers("b")
			backup := s.backUp()
			// A clean stop empties the journal.
			s.Stop()
			require.NoError(t, os.Remove(s.State.TokenFile("runtime")))
			s.comeBack()
			for _, p := range ended {
				p.end()
			}
			s.MustCtl("token", "revoke", "runtime")
			s.Kill()

			goBack(s, backup)
			s.comeBack()
			assert.Contains(t, s.Approvald.Logs(), "stays revoked")
			assertPowers(t, kept, true)
			assertPowers(t, ended, false)
			assert.False(t, s.signsIn(s.Token("runtime")), "a generated token that is newer than the ledger")
			s.Restart()
			assert.NotContains(t, s.Approvald.Logs(), "stays revoked")
		})
	}
}

func TestAStartWithoutTheLedgerIsRefused(t *testing.T) {
	for name, lose := range map[string]func(s *site) error{
		"deleted": func(s *site) error { return os.Remove(s.State.Ledger()) },
		"emptied": func(s *site) error { return os.Truncate(s.State.Ledger(), 0) },
		"with its key": func(s *site) error {
			require.NoError(s.t, os.Remove(s.State.Key()))
			return os.Remove(s.State.Ledger())
		},
		"with the revocations": func(s *site) error {
			require.NoError(s.t, os.Remove(s.State.Revocations()))
			return os.Remove(s.State.Ledger())
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.MustCtl("token", "revoke", "agent")
			s.Stop()
			require.NoError(t, lose(s))
			for range 2 {
				refused := s.StartProcess("approvald", nil, "serve")
				assert.Equal(t, 78, refused.Wait())
				assert.Contains(t, refused.Stderr(), "deleted or emptied")
			}
			for _, path := range []string{s.State.Key(), s.State.Revocations(), s.State.Path("tokens")} {
				require.NoError(t, os.RemoveAll(path))
			}
			s.Start()
			assert.True(t, s.signsIn(s.Token("agent")))
		})
	}
}

func TestWithNothingToLearnFromARestoreWaitsToBeConfirmed(t *testing.T) {
	s := newSite(t)
	powers := s.givePowers("a")
	backup, agent := s.backUp(), s.Token("agent")
	s.Stack = teststack.New(t, teststack.Options{Config: "channels: {telegram: {}}\n", Env: []string{"APPROVALD_AGENT_TOKEN=" + agent}})
	s.Secrets["agent"] = agent
	s.MustCtl("token", "revoke", "runtime")
	s.Stop()
	assert.Contains(t, s.MustCtl("restore", "--replace", backup), "restore --confirm")
	s.Start()
	s.Stop()
	s.comeBack()
	assertPowers(t, powers, false)
	assert.Contains(t, s.MustCtl("history"), "make a")
	doctor := s.Ctl("doctor")
	assert.Equal(t, 1, doctor.Wait())
	assert.Contains(t, doctor.Stdout(), "restore --confirm")

	listing := s.Ctl("restore", "--confirm")
	assert.Equal(t, 1, listing.Wait())
	for _, row := range []string{`token +atoken`, `token +agent `, `device .*adevice.token.revoke`, `reviewer +aana`, `invite .*aben`, `setup code`, `grant .*make a`} {
		assert.Regexp(t, row, listing.Stdout())
	}
	assert.NotRegexp(t, `token +admin`, listing.Stdout(), "made on this machine")
	assert.NotRegexp(t, `token +runtime`, listing.Stdout(), "revoked on this machine")
	assert.False(t, powers["token"].works())
	powers["token"].end()

	assert.NotContains(t, s.MustCtl("restore", "--confirm", "--yes"), "atoken")
	assert.False(t, powers["token"].works())
	delete(powers, "token")
	assertPowers(t, powers, true)
	s.Restart()
	assert.Contains(t, s.MustCtl("restore", "--confirm"), "Nothing waits")
}

func TestADamagedRecordOfRevocationsIsNeverPassedOver(t *testing.T) {
	s := newSite(t)
	token := s.NewAgentToken("builder")
	addToRecord := func(text string) {
		s.Stop()
		record, err := os.ReadFile(s.State.Revocations())
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(s.State.Revocations(), append(record, text...), 0o600))
	}
	addToRecord(`{"kind":"token","id":"a line that a crash cut short`)
	s.Start()
	s.MustCtl("token", "revoke", "runtime")
	s.Restart()
	assert.True(t, s.signsIn(token))

	addToRecord("rubbish\n")
	refused := s.StartProcess("approvald", nil, "serve")
	assert.NotZero(t, refused.Wait())
	assert.Contains(t, refused.Stderr(), "line 4 of")
	require.NoError(t, os.Remove(s.State.Revocations()))
	s.Start()
	assert.False(t, s.signsIn(token), "until it is confirmed")
}

func TestWhatAReleaseRevokedStaysSoAfterAnEarlierBackupOfIt(t *testing.T) {
	eachRelease(t, func(s *site, dir string) {
		unpack(s.t, filepath.Join(dir, "state.tgz"), string(s.State))
		s.start(dir)
		s.MustCtl("token", "revoke", "builder")
		s.Stop()
		s.MustCtl("restore", "--replace", filepath.Join(dir, "backup.tgz"))
		// As if the backup were from before that token was revoked.
		s.editLedger(`UPDATE tokens SET revoked_at_ms = 0 WHERE name = 'leaked'; DELETE FROM push_subscriptions`)
		require.NoError(s.t, os.Remove(s.State.Path("journal-head"))) // as on a machine that has only run that release
		s.Start()
		s.MustCtl("restore", "--confirm", "--yes")
		for _, entry := range []string{"service.restored", "service.revocations-replayed", "service.confirmed"} {
			assert.Contains(s.t, s.MustCtl("audit", "list"), entry)
		}
		for name, works := range map[string]bool{"leaked": false, "builder": false, "billing": true} {
			assert.Equal(s.t, works, s.signsIn(s.Secrets[name]), name)
		}
	})
}
