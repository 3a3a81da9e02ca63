//go:build linux && packaging

package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/sdk/channel/channeltest"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestAWorkerInAnotherLanguage(t *testing.T) {
	example := inRepo(t, "examples", "channel-node")
	install := exec.Command(need(t, "npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = example
	must(t, install)
	fake := []string{need(t, "node"), filepath.Join(example, "fake.js")}

	t.Run("passes the contract tests", func(t *testing.T) {
		run := exec.Command("go", append([]string{"run", "./sdk/channel/channeltest/cmd/channeltest", "-v", "-approvald", teststack.Binary(t, "approvald")}, fake...)...)
		run.Dir = teststack.Root(t)
		report := must(t, run)
		assert.Contains(t, report, "--- PASS: Contract/AStandbyTakesOver")
		assert.NotContains(t, report, "--- SKIP")
	})

	t.Run("is set up from the PATH", func(t *testing.T) {
		relay, bin := channeltest.FromProgram(t, fake...).New(t), t.TempDir()
		require.NoError(t, os.Symlink(filepath.Join(example, "main.js"), filepath.Join(bin, "approval-relay")))
		teststack.Binary(t, "approvald")
		stack := teststack.Prepare(t, teststack.Options{})
		// The worker's environment holds the fake's address and token, which is all that setup gets.
		env := slices.Concat(relay.Worker().Env, stack.Env("HOME="+t.TempDir(), "PATH="+bin+":"+os.Getenv("PATH")))
		setup := teststack.StartProcess(t, "approvalctl", env, "setup", "--name", "ana")

		ana, printed := channel.Chat{ID: "u1"}, regexp.MustCompile(`@relaybot in a private chat: +(\S+)\s`)
		teststack.Await(t, "an invite code", func() bool { return printed.MatchString(setup.Stdout()) })
		relay.Say(ana.ID, ana, printed.FindStringSubmatch(setup.Stdout())[1], nil)
		teststack.Await(t, "the test card", func() bool {
			for _, message := range relay.Messages(ana) {
				if len(message.Buttons) > 0 {
					relay.Press(ana.ID, ana, message, message.Buttons[0])
					return true
				}
			}
			return false
		})

		assert.Contains(t, succeed(t, setup), "ana answered the test card")
		assert.FileExists(t, stack.State.Path("secrets", "relay.token"))
	})
}
