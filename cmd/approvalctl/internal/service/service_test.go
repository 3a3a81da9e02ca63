package service

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const awkward = `a b %h "c" 'd' $HOME \e <&> é`

var awkwardSettings = environment{stateVariable: "/home/" + awkward, "PATH": "/bin"}

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
		t.Skip(program + " is not installed")
	}
}

func TestSettingsAreReadBackAsTheyWereWritten(t *testing.T) {
	for _, m := range []manager{systemd{}, launchd{}} {
		env, err := m.parse(m.render("/"+awkward, awkwardSettings))
		require.NoError(t, err)
		assert.Equal(t, awkwardSettings, env)
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	need(t, "systemd-analyze")
	dir := t.TempDir()
	path := filepath.Join(dir, unitName)
	require.NoError(t, os.WriteFile(path, systemd{}.render("/"+awkward, awkwardSettings), 0o600))
	verify := func(level string) string {
		cmd := exec.Command("systemd-analyze", "verify", "--user", path)
		cmd.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "SYSTEMD_LOG_LEVEL=" + level}
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	assert.NotContains(t, verify("info"), unitName)
	assert.Contains(t, verify("debug"), "Environment: "+stateVariable+"=/home/"+awkward+"\n")
}

func TestAPlistParserReadsTheAgent(t *testing.T) {
	need(t, "python3")
	cmd := exec.Command("python3", "-c", "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))")
	cmd.Stdin = strings.NewReader(string(launchd{"/" + awkward}.render("/"+awkward, awkwardSettings)))
	output, err := cmd.Output()
	require.NoError(t, err)
	var agent struct {
		ProgramArguments     []string
		EnvironmentVariables environment
		StandardErrorPath    string
		KeepAlive            bool
		ExitTimeOut          int
	}
	require.NoError(t, json.Unmarshal(output, &agent))
	assert.Equal(t, []string{"/" + awkward, "up", "--service"}, agent.ProgramArguments)
	assert.Equal(t, awkwardSettings, agent.EnvironmentVariables)
	assert.Equal(t, "/"+awkward+"/Library/Logs/approvald.log", agent.StandardErrorPath)
	assert.True(t, agent.KeepAlive)
	assert.Equal(t, stopSeconds, agent.ExitTimeOut)
}

func TestOnlySettingsAreKeptAndNoSecret(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	earlier := environment{stateVariable: dir, "PATH": "/bin", "APPROVALD_LOG_LEVEL": "debug"}
	env, err := earlier.updated([]string{"PATH=/venv", "AWS_SECRET=x", "APPROVALD_TOKEN=x", "APPROVALD_QQ_SECRET_FILE=qq"}, nil)
	require.NoError(t, err)
	assert.Equal(t, environment{stateVariable: dir, "PATH": "/bin", "APPROVALD_LOG_LEVEL": "debug", "APPROVALD_QQ_SECRET_FILE": dir + "/qq"}, env)

	for pair, says := range map[string]string{
		"APPROVALD_TELEGRAM_TOKEN=hunter2": "APPROVALD_TELEGRAM_TOKEN_FILE", "https_proxy=http://me:hunter2@proxy": "login", "TZ=a\nb": "control",
		"APPROVALD_DATABASE_URL_FILE=postgres://me:hunter2@db/approvald": "login",
	} {
		_, err := earlier.updated([]string{pair}, nil)
		require.ErrorContains(t, err, says)
		assert.NotContains(t, err.Error(), "hunter2")
	}

	require.NoError(t, os.WriteFile("config.yaml", []byte("channels:\n  telegram:\n    env: {APPROVALD_TELEGRAM_TOKEN_FILE: /bot}\n"), 0o600))
	env, err = earlier.updated([]string{"APPROVALD_TELEGRAM_TOKEN=hunter2"}, nil)
	require.NoError(t, err)
	assert.Equal(t, earlier, env)
}
