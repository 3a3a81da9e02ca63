package authority

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
)

func TestCheckAndDoctorNameASlip(t *testing.T) {
	w := start(t, "routes: [{match: {agents: [main, billing, biling]}, reviewers: []}]")
	w.NewAgentToken("billing")
	doctor := w.Ctl("doctor")
	doctor.Wait()
	assert.Equal(t, 1, strings.Count(doctor.Stdout(), "which no token has"))
	assert.Contains(t, doctor.Stdout(), "agent biling")
	for _, state := range []func(){func() {}, w.Stop} {
		state()
		check := w.StartProcess("approvald", nil, "check")
		assert.Zero(t, check.Wait())
		assert.Equal(t, 1, strings.Count(check.Stderr(), "warning"), check.Stderr())
		assert.Contains(t, check.Stderr(), "agent biling")
	}
	w.Start()
}

func TestCheckAndDoctorNameABadTokenFile(t *testing.T) {
	w := start(t, "routes: []")
	for content, want := range map[string]string{"\n": "the runtime token", w.NewAgentToken("ci"): "same secret as the ci token"} {
		require.NoError(t, os.WriteFile(w.State.TokenFile("runtime"), []byte(content), 0o600))
		check := w.StartProcess("approvald", nil, "check")
		assert.Equal(t, settings.ExitBadSettings, check.Wait())
		assert.Contains(t, check.Stderr(), want)
		doctor := w.Ctl("doctor")
		assert.NotZero(t, doctor.Wait())
		assert.Contains(t, doctor.Stdout(), want)
	}
}
