package web_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const quoted = `"(?:[^"\\]|\\.)*"`

var (
	phraseCall  = regexp.MustCompile(`\b(?:tx?\(|tn\([^"]+` + quoted + `,)\s*(` + quoted + `)`)
	anyCall     = regexp.MustCompile(`\bt[xn]?\(`)
	placeholder = regexp.MustCompile(`\{\w+\}`)
	// Biome refuses bare text between tags. These are the other places where English could slip through.
	bareAttribute = regexp.MustCompile(`\b(?:aria-label|title|placeholder|label|lead|action|detail|alt)="[A-Z][a-z][^"]*"`)
	bareSentence  = regexp.MustCompile("[\"`][A-Z][a-z]+ [a-z]+[^\"`]*[\"`]")
	translated    = regexp.MustCompile(`\btx?\(\s*` + quoted + `|\btn\([^"]+` + quoted + `,\s*` + quoted + `|(?m:^\s*(?://|/?\*).*)`)
)

// filesUnder returns the text of each file with one of the extensions, by path.
func filesUnder(t *testing.T, root string, extensions ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "gen":
			return fs.SkipDir
		case !slices.Contains(extensions, filepath.Ext(path)):
			return nil
		}
		text, err := os.ReadFile(path)
		texts[path] = string(text)
		return err
	}))
	require.NotEmpty(t, texts)
	return texts
}

func TestEveryPhraseHasItsChinese(t *testing.T) {
	used := map[string]string{}
	for path, source := range filesUnder(t, "src", ".ts", ".tsx") {
		if filepath.Base(path) == "i18n.ts" {
			continue
		}
		calls := phraseCall.FindAllStringSubmatch(source, -1)
		assert.Equal(t, len(anyCall.FindAllString(source, -1)), len(calls), "%s: write each phrase out in its call, in double quotes", path)
		for _, call := range calls {
			phrase, err := strconv.Unquote(call[1])
			require.NoError(t, err)
			used[phrase] = path
		}
		rest := translated.ReplaceAllString(source, "")
		assert.Empty(t, append(bareAttribute.FindAllString(rest, -1), bareSentence.FindAllString(rest, -1)...), "%s has text outside t()", path)
	}

	chinese := map[string]string{}
	for path, text := range filesUnder(t, "src/zh", ".json") {
		var phrases map[string]string
		require.NoError(t, json.Unmarshal([]byte(text), &phrases), path)
		for phrase, translation := range phrases {
			if other, twice := chinese[phrase]; twice {
				assert.Equal(t, other, translation, "%s: another file translates %q differently", path, phrase)
			}
			chinese[phrase] = translation
			assert.NotEmpty(t, translation, "%s: %q", path, phrase)
			assert.ElementsMatch(t, placeholder.FindAllString(phrase, -1), placeholder.FindAllString(translation, -1), "%s: %q", path, phrase)
			if !strings.HasSuffix(path, "server.json") {
				assert.NotEmpty(t, used[phrase], "%s: nothing uses %q", path, phrase)
			}
		}
	}
	for phrase, path := range used {
		assert.NotEmpty(t, chinese[phrase], "%s: src/zh has no %q", path, phrase)
	}
}
