package shell

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line can still choose another
		panic(err)
	}
	os.Exit(m.Run())
}

func TestJoinQuotesOnlyWhatNeedsIt(t *testing.T) {
	assert.Equal(t, `git reset HEAD~1 --to=a/b.c привіт '' 'a b' "it's" 'it'\''s $5' '~' '*'`,
		Join([]string{"git", "reset", "HEAD~1", "--to=a/b.c", "привіт", "", "a b", "it's", "it's $5", "~", "*"}))
	assert.Equal(t, "'A=b' A=b", Join([]string{"A=b", "A=b"}))
	assert.Equal(t, "'time' time", Join([]string{"time", "time"}))
}

func TestSimpleCommandRemovesQuoting(t *testing.T) {
	argv, ok := SimpleCommand(" git commit -m \"a \\\"b\\\" \\c\" 'd;$e' f\\ g h\\\ni {} \\* a\rb\n")
	require.True(t, ok)
	assert.Equal(t, []string{"git", "commit", "-m", `a "b" \c`, "d;$e", "f g", "hi", "{}", "*", "a\rb"}, argv)
}

func TestSyntaxIsNeverASimpleCommand(t *testing.T) {
	suffixes := []string{
		";", "; b", "\nb", " &", " && b", " || b", " | b", " |& b", " >f", " 2>&1", " <f", " <<<a", " <<E\nE", " $a", ` "$a"`, " ${a}", " $(b)",
		" `b`", " <(b)", " $((1))", " $[1]", " *", " a?", " [ab]", " {a,b}", ` {a,"b"}`, " {1..3}", " ~", " a=~/b", " =b", " @(a)", " $'a'",
		` $"a"`, " # b", "\r#;b", "\x00", " '", " $=a",
	}
	prefixes := []string{"A=b ", "! ", "time ", "coproc ", "export ", ">f ", "b; ", "# b\n", "f() "}
	rapid.Check(t, func(t *rapid.T) {
		command := Join(argvs().Draw(t, "argv"))
		for _, suffix := range suffixes {
			_, ok := SimpleCommand(command + suffix)
			require.False(t, ok, "%q", command+suffix)
		}
		for _, prefix := range prefixes {
			_, ok := SimpleCommand(prefix + command)
			require.False(t, ok, "%q", prefix+command)
		}
	})
}

func awkwardText() *rapid.Generator[string] {
	pieces := append(strings.Split("ab1 \t\n\r'\"\\$`!#~=:,.{}[]*?;&|<>()%-é\u200b", ""), "if", "export", "time", "\xff", "\\\n", "\r\n")
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(parts []string) string { return strings.Join(parts, "") })
}

func argvs() *rapid.Generator[[]string] { return rapid.SliceOfN(awkwardText(), 1, 4) }

func checkRoundTrip(t require.TestingT, argv []string) {
	parsed, ok := SimpleCommand(Join(argv))
	require.True(t, ok, "%q", Join(argv))
	require.Equal(t, argv, parsed)
}

func TestJoinParsesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkRoundTrip(t, argvs().Draw(t, "argv")) })
}

func TestRealShellsAgreeWithSimpleCommand(t *testing.T) {
	var script, want strings.Builder
	for seed := range 3000 {
		for _, arguments := range []string{awkwardText().Example(seed), Join(argvs().Example(seed))} {
			command := `printf '<%s>' first ` + arguments + " last"
			if argv, ok := SimpleCommand(command); ok {
				script.WriteString(command + "; echo\n")
				want.WriteString("<" + strings.Join(argv[2:], "><") + ">\n")
			}
		}
	}
	for _, name := range []string{"sh", "bash"} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(name); err != nil {
				t.Skip(name + " is not installed")
			}
			shell := exec.CommandContext(t.Context(), name)
			shell.Dir, shell.Stdin, shell.Env = t.TempDir(), strings.NewReader(script.String()), []string{"LC_ALL=C"}
			got, err := shell.CombinedOutput()
			require.NoError(t, err)
			assert.Equal(t, want.String(), string(got))
		})
	}
}

func TestDescribesAcceptsOnlyHonestText(t *testing.T) {
	assert.True(t, Describes("ls 'a b'", []string{"ls", "a b"}))
	assert.True(t, Describes(`ls  a\ b`, []string{"ls", "a b"}))
	assert.True(t, Describes("a | b", []string{"/bin/sh", "-lc", "a | b"}))
	assert.True(t, Describes("a | b", []string{"zsh", "-c", "a | b"}))
	for _, argv := range [][]string{
		nil, {"ls a"}, {"ls", "a", "b"}, {"rm", "a"}, {"/tmp/sh", "-c", "ls a"}, {"./sh", "-c", "ls a"}, {"/bin/../tmp/sh", "-c", "ls a"},
		{"sh", "-c", "ls a", "b"}, {"sh", "-ic", "ls a"}, {"python3", "-c", "ls a"}, {"sh", "-c", "ls a;b"},
	} {
		assert.False(t, Describes("ls a", argv), "%q", argv)
	}
	assert.False(t, Describes("ls *", []string{"ls", "*"}))
}

func FuzzSimpleCommand(f *testing.F) {
	for _, seed := range []string{"ls -l 'a b'", `a "b\"" c\ d`, "A=b c; d | e `f`", "sudo sh -c 'a <<E\nb\nE'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Risks(text)
		if argv, ok := SimpleCommand(text); ok {
			checkRoundTrip(t, argv)
		}
		if !strings.Contains(text, "\x00") {
			checkRoundTrip(t, strings.Split(text, " "))
		}
	})
}
