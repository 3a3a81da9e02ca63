package hook

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// writeTool shows a new content against what the file holds now.
func writeTool(c *call) (*sdk.Request, error) { return c.write(false) }

// geminiWriteTool is for an agent that keeps a file's CRLF.
func geminiWriteTool(c *call) (*sdk.Request, error) {
	if err := c.checkGeminiPath(); err != nil {
		return nil, err
	}
	return c.write(true)
}

func (c *call) write(keepsCRLF bool) (*sdk.Request, error) {
	path, content := c.text("file_path"), c.text("content")
	if !c.hasText("content") || path == "" {
		return opaqueEditTool(c)
	}
	if len(content) > maxCompared {
		return nil, gate.ErrTooLarge
	}
	f := c.read(path)
	if keepsCRLF && strings.Contains(f.text, "\r\n") {
		content = toCRLF(content)
	}
	verb := "Overwrite"
	if f.missing {
		verb = "Create"
	}
	diff, err := replacementDiff(c.name(path), f, content)
	return c.change(verb, []string{path}, diff, "file_path", "content"), err
}

// replacementDiff shows a file being given a whole new content.
func replacementDiff(name string, f file, content string) (string, error) {
	switch {
	case f.missing:
		return fileDiff("", name, "", content)
	case f.shown():
		return fileDiff(name, name, f.text, content)
	}
	return fileDiff(name+" (all of it is replaced; it is not shown)", name, "", content)
}

// opaqueEditTool shows by its arguments a change whose effect is not worked out. Its files must still stay as they are.
func opaqueEditTool(c *call) (*sdk.Request, error) {
	for _, path := range c.paths() {
		c.read(path)
	}
	req, err := otherTool(c)
	req.Action.Workspace = c.place.Tool(nil, c.paths())
	return req, err
}

// replacer does to a file's text what an agent's edit tool would. It finds no place if the result is not certain.
type replacer func(text, old, replacement string, all bool) (changed string, places int)

func claudeEditTool(c *call) (*sdk.Request, error) { return c.edit(claudeReplace, "replace_all") }

// claudeReplace matches across line endings, and gives new lines the ending that most of the file has.
func claudeReplace(text, old, replacement string, all bool) (string, int) {
	if replacement == "" && !strings.HasSuffix(old, "\n") && strings.Contains(toLF(text), old+"\n") {
		old += "\n" // A deletion takes the end of its line with it.
	}
	places := strings.Count(toLF(text), old)
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		old, replacement = toCRLF(old), toCRLF(replacement)
	}
	if strings.Count(text, old) != places || places > 1 && !all {
		return text, 0
	}
	return strings.ReplaceAll(text, old, replacement), places
}

// geminiEditTool is for an agent that makes do with a file of a similar name, or with text that resembles the old.
func geminiEditTool(c *call) (*sdk.Request, error) {
	if err := c.checkGeminiPath(); err != nil {
		return nil, err
	}
	// Refusing the edit of a private file would tell the model what it holds.
	switch f, old := c.read(c.text("file_path")), c.text("old_string"); {
	case old == "":
	case f.missing:
		return nil, errors.New("there is no such file; give its absolute path")
	case f.shown() && !strings.Contains(toLF(f.text), toLF(old)):
		return nil, errors.New("old_string is not in the file; read the file again, and copy the text exactly, with its indentation")
	}
	return c.edit(geminiReplace, "allow_multiple")
}

// geminiReplace keeps the file's last line break or its lack of one, and spreads CRLF to every line.
func geminiReplace(text, old, replacement string, all bool) (string, int) {
	places := strings.Count(toLF(text), toLF(old))
	if places > 1 && !all {
		return text, 0
	}
	changed := strings.TrimSuffix(strings.ReplaceAll(toLF(text), toLF(old), toLF(replacement)), "\n")
	if strings.HasSuffix(text, "\n") {
		changed += "\n"
	}
	if strings.Contains(text, "\r\n") {
		changed = toCRLF(changed)
	}
	return changed, places
}

func (c *call) checkGeminiPath() error {
	// Connected to an editor, Gemini CLI takes a relative path from the repository of the open file.
	if os.Getenv("GEMINI_CLI_IDE_SERVER_PORT") != "" && !filepath.IsAbs(c.text("file_path")) {
		return errors.New("in an editor a relative path can be read in more than one way; give the absolute path")
	}
	return nil
}

// edit shows the effect of replacing text in a file. allField is the switch for replacing it everywhere.
func (c *call) edit(replace replacer, allField string) (*sdk.Request, error) {
	path, old, replacement := c.text("file_path"), c.text("old_string"), c.text("new_string")
	if !c.hasText("old_string") || !c.hasText("new_string") || path == "" || old == replacement {
		return opaqueEditTool(c)
	}
	f, name := c.read(path), c.name(path)
	if max(len(old), len(replacement)) > gate.MaxShown || old != "" && strings.Count(toLF(f.text), toLF(old))*len(replacement) > maxCompared {
		return nil, gate.ErrTooLarge
	}
	changed, places := "", 0
	if old != "" {
		changed, places = replace(f.text, old, replacement, c.fields[allField].Kind() == 't')
	}
	var (
		remark, diff string
		err          error
	)
	switch {
	case old == "":
		diff, err = replacementDiff(name, f, replacement)
	case places == 0:
		remark = "The hook could not place this edit in the file. The agent may replace text that only resembles the old.\n"
		diff, err = excerptDiff(name, old, replacement, 0)
	case f.private:
		remark = "The rest of the file is not shown.\n"
		before, _, _ := strings.Cut(toLF(f.text), toLF(old))
		diff, err = excerptDiff(name, old, replacement, 1+strings.Count(before, "\n"))
	default:
		diff, err = fileDiff(name, name, f.text, changed)
	}
	if places > 1 {
		remark = fmt.Sprintf("The text is replaced in %d places.\n", places) + remark
	}
	return c.change("Edit", []string{path}, remark+diff, "file_path", "old_string", "new_string"), err
}

func (c *call) hasText(name string) bool { return c.fields[name].Kind() == '"' }

// change asks about a diff. The fields that it does not show go before it, so that nothing is hidden or shown twice.
func (c *call) change(verb string, paths []string, diff string, shown ...string) *sdk.Request {
	var detail strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.fields)) {
		if value := c.fields[name]; !slices.Contains(shown, name) && value.Kind() != 'f' && value.Kind() != 'n' {
			fmt.Fprintf(&detail, "%q: %s\n", name, gate.Arguments(value))
		}
	}
	ordinary := c.allOrdinary(paths)
	description := c.agent + " wants to change files of its project."
	if !ordinary {
		description = c.agent + " wants to change a file outside its project, a credential, or the settings of git or an agent."
	}
	var names []string
	for _, path := range paths {
		names = append(names, c.name(path))
		switch file, certain := c.place.Locate(path); {
		case !certain:
			description = c.agent + " wants to change a file, and may take this path for another file than it seems to name."
		case !ordinary && !c.Remote && file != filepath.Join(c.place.Root(), c.name(path)) && file != path:
			fmt.Fprintf(&detail, "%s leads to %s\n", label(path), label(file))
		}
	}
	plugin := gate.Plugin(verb+" "+strings.Join(names, ", "), description)
	plugin.Detail = detail.String() + markBreaks(diff)
	if slices.ContainsFunc(paths, c.place.Secret) {
		plugin.Severity = approvaldv1.Severity_SEVERITY_CRITICAL
	}
	req := c.pluginRequest(plugin)
	req.Action.Workspace = c.place.Tool(nil, paths)
	// A grant for edits holds throughout the project, wherever the agent stands.
	plugin.Cwd, req.OnceOnly = c.place.Root(), !ordinary
	return req
}
