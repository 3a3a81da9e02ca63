//go:build agents

package hook

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPatchIsAppliedAsTheRealCodexAppliesIt(t *testing.T) {
	program, err := exec.LookPath("codex")
	require.NoError(t, err, "the build tag agents needs this program on PATH")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	some := func(most int, one func() string) (text string) {
		for range 1 + random.IntN(most) {
			text += one()
		}
		return text
	}
	line := func() string { return pick("a", "a", "b", "b", "", " a", "b ") }
	p, compared := newProject(t), 0
	for compared < 300 {
		text := some(8, func() string { return line() + pick("\n", "\n", "\n", "\r\n") }) + pick("", "", "a")
		hunks := some(3, func() string {
			return pick("@@\n", "@@\n", "@@ a\n", "@@ b\n") + some(3, func() string { return pick(" ", "-", "+", "+x") + line() + "\n" }) + pick("", "", "", "\n", "*** End of File\n")
		})
		patch := "*** Begin Patch\n*** Update File: f\n" + hunks + "*** End Patch"
		sections, plain := parsePatch(patch)
		require.True(t, plain, patch)
		want, applies := sections[0].apply(file{known: true, text: text})
		if !applies {
			continue
		}
		path := p.write("f", text)
		// This is how Codex runs its own patch tool.
		cmd := exec.Command(program, "--codex-run-as-apply-patch", patch)
		cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
		if out, err := cmd.CombinedOutput(); err != nil {
			// A patch that Codex refuses changes nothing, whatever was shown.
			require.True(t, strings.Contains(string(out), "Failed to find") || strings.Contains(string(out), "Invalid patch"), "%s", out)
			continue
		}
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, string(got), want, "%q with %q", text, hunks)
		compared++
	}
}
