package commandline

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The pieces of generated lines. "granted" and "other" are stand-ins, and no path climbs out of the scratch directory.
var (
	commandPieces  = []string{"granted run", "granted run", "granted run", "granted run fail", "echo", "true", "false", "cd sub", "cd missing", "cd ..", "other", "granted", "CI=1 granted run", "command granted run"}
	argumentPieces = []string{
		"", "", "", "", " a", " 'a; other'", ` "a && other"`, ` a\;other`, " $(other)", " `other`", ` "$(other)"`, ` '$(other)'`, ` "\$(other)"`, " <(other)", " # other", "#;other",
		" > out", " >> ../out", " > .git/config", " > ~/out", " 2>&1", " >/dev/null", " >&out", " --to=out", " --to=../out", " --to=sub/../../out", " --to=$HOME/out",
		" \\\n a", " # \\\nother", " \"$\\\n(other)\"", " \"$(cat <<'EOF'\n$(other)\nEOF\n)\"", " \"$(cat <<EOF\n$(other)\nEOF\n)\"", " <<'EOF'\nother\nEOF\ntrue", " '", ` "`, ` \`,
	}
	jointPieces = []string{" && ", " && ", " || ", "; ", " | ", "\n"}
)

const standIn = `#!/bin/sh
echo "${0##*/} $1" >> "$LOG"
for a; do case $a in --to=*) : > "${a#--to=}";; fail) exit 1;; esac; done
`

func randomLine(random *rand.Rand) string {
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	line := pick(commandPieces) + pick(argumentPieces)
	for range 1 + random.IntN(3) {
		if random.IntN(6) == 0 {
			line = "( " + line + " )"
		}
		line += pick(jointPieces) + pick(commandPieces) + pick(argumentPieces)
	}
	return line
}

func TestInBashACoveredLineRunsOnlyWhatIsGrantedAndWritesOnlyInTheProject(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("needs bash")
	}
	scratch, tools := t.TempDir(), t.TempDir()
	root, log := filepath.Join(scratch, "a/b/c/d/home/shop"), filepath.Join(tools, "log")
	at := Place{Dir: root, Root: root, Home: filepath.Dir(root)}
	require.NoError(t, os.MkdirAll(root+"/sub", 0o700))
	require.NoError(t, os.MkdirAll(root+"/.git", 0o700))
	for _, name := range []string{"granted", "other"} {
		require.NoError(t, os.WriteFile(filepath.Join(tools, name), []byte(standIn), 0o700))
	}
	random, granted := rand.New(rand.NewPCG(1, 2)), 0
	for ran := 0; ran < 150; {
		text := randomLine(random)
		if !covered(Judge(text, at), [][]string{{"granted", "run"}, {"echo"}}) {
			continue
		}
		ran++
		require.NoError(t, os.WriteFile(log, nil, 0o600))
		cmd := exec.CommandContext(t.Context(), bash, "-c", text)
		cmd.Dir, cmd.Env = root, []string{"PATH=" + tools + ":/usr/bin:/bin", "HOME=" + at.Home, "LOG=" + log}
		_, _ = cmd.CombinedOutput() // Many lines fail on purpose.
		calls, err := os.ReadFile(log)
		require.NoError(t, err)
		for call := range strings.Lines(string(calls)) {
			require.Equal(t, "granted run\n", call, text)
			granted++
		}
		require.NoError(t, filepath.WalkDir(scratch, func(file string, entry fs.DirEntry, err error) error {
			require.True(t, entry.IsDir() || strings.HasPrefix(file, root+"/") && !strings.Contains(file, ".git"), "%q wrote %s", text, file)
			return err
		}))
	}
	require.Greater(t, granted, 50)
	require.FileExists(t, root+"/out")
}
