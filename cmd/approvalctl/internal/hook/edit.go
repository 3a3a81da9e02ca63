package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/internal/sanitize"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// maxCompared is the largest file that a write is compared with.
const maxCompared = 4 << 20

// patchedFile allows for every blank that Codex trims from a line.
var patchedFile = regexp.MustCompile(`(?m)^[\s\v\x{85}\pZ]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$`)

// writeTool shows a new content against what the file holds now.
func writeTool(c *call) (*sdk.Request, error) {
	path, content := c.text("file_path"), c.text("content")
	if !c.hasText("content") || path == "" {
		return otherTool(c)
	}
	if len(content) > maxCompared {
		return nil, gate.ErrTooLarge
	}
	name := sanitize.Escape(path)
	verb, oldName := "Overwrite", name
	old, err := c.current(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		verb, oldName = "Create", os.DevNull
	case err != nil:
		oldName += " (all of it is replaced; it is not shown)"
	}
	// udiff.Unified would meet an error by exiting, which lets the tool run.
	diff, err := udiff.ToUnified(oldName, name, old, udiff.Lines(old, content), udiff.DefaultContextLines)
	if err != nil {
		return nil, err
	}
	diff = cmp.Or(diff, fmt.Sprintf("--- %s\n+++ %s\n", oldName, name))
	return c.change(verb, []string{path}, diff, "file_path", "content"), nil
}

// current returns a file's text, unless that should not or cannot be sent to a reviewer.
func (c *call) current(path string) (string, error) {
	errWithheld := errors.New("withheld")
	file, certain := c.place.Locate(path)
	if !certain || c.Remote {
		return "", errWithheld
	}
	info, err := os.Stat(file)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxCompared || !c.place.Ordinary(path) {
		return "", errWithheld
	}
	text, err := os.ReadFile(file)
	if err != nil || !utf8.Valid(text) {
		return "", errWithheld
	}
	return string(text), nil
}

// editTool shows all of the old text and all of the new, because the diff is what an allow is bound to.
func editTool(c *call) (*sdk.Request, error) {
	path, old, replacement := c.text("file_path"), c.text("old_string")+"\n", c.text("new_string")+"\n"
	if !c.hasText("old_string") || !c.hasText("new_string") || path == "" || old == replacement {
		return otherTool(c)
	}
	if max(len(old), len(replacement)) > gate.MaxShown {
		return nil, gate.ErrTooLarge
	}
	diff, err := udiff.ToUnified(sanitize.Escape(path), sanitize.Escape(path), old, udiff.Lines(old, replacement), len(old))
	if err != nil {
		return nil, err
	}
	return c.change("Edit", []string{path}, diff, "file_path", "old_string", "new_string"), nil
}

// guessingEditTool is for an agent that makes do with a file of a similar name, or with text that resembles the old.
func guessingEditTool(c *call) (*sdk.Request, error) {
	req, err := editTool(c)
	if err != nil || c.text("old_string") == "" {
		return req, err
	}
	unix := strings.NewReplacer("\r\n", "\n").Replace
	switch text, err := c.current(c.text("file_path")); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file; give its absolute path")
	case err != nil:
		plugin := req.Action.GetPlugin()
		plugin.Detail = "If the old text is not in the file, whatever most resembles it is replaced.\n" + plugin.Detail
	case !strings.Contains(unix(text), unix(c.text("old_string"))):
		return nil, errors.New("old_string is not in the file; read the file again, and copy the text exactly, with its indentation")
	}
	return req, nil
}

// patchTool shows Codex's patch, which is a diff already.
func patchTool(c *call) (*sdk.Request, error) {
	var paths []string
	for _, match := range patchedFile.FindAllStringSubmatch(c.text("command"), -1) {
		paths = append(paths, strings.TrimSpace(match[1]))
	}
	if len(paths) == 0 {
		return nil, errors.New("the patch names no file")
	}
	if len(c.fields["command"]) > 2*gate.MaxShown {
		return nil, gate.ErrTooLarge
	}
	return c.change("Patch", paths, c.text("command"), "command"), nil
}

func (c *call) hasText(name string) bool { return c.fields[name].Kind() == '"' }

// change asks about a diff. The fields that it does not show go before it, so that nothing is hidden or shown twice.
func (c *call) change(verb string, paths []string, diff string, shown ...string) *sdk.Request {
	var detail strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.fields)) {
		if value := c.fields[name]; !slices.Contains(shown, name) && value.Kind() != 'f' {
			fmt.Fprintf(&detail, "%q: %s\n", name, gate.Arguments(value))
		}
	}
	var names []string
	for _, path := range paths {
		names = append(names, strings.TrimPrefix(path, c.place.Dir()+"/"))
	}
	ordinary := c.allOrdinary(paths)
	description := c.agent + " wants to change files of its project."
	if !ordinary {
		names, description = paths, c.agent+" wants to change a file outside its project, a credential, or the settings of git or an agent."
	}
	for _, path := range paths {
		switch file, certain := c.place.Locate(path); {
		case !certain:
			description = c.agent + " wants to change a file, and may take this path for another file than it seems to name."
		case !ordinary && !c.Remote && file != filepath.Clean(c.place.Join(path)):
			fmt.Fprintf(&detail, "%s leads to %s\n", sanitize.Escape(path), sanitize.Escape(file))
		}
	}
	plugin := gate.Plugin(verb+" "+strings.Join(names, ", "), description)
	plugin.Detail = detail.String() + markBreaks(diff)
	if slices.ContainsFunc(paths, c.place.Secret) {
		plugin.Severity = approvaldv1.Severity_SEVERITY_CRITICAL
	}
	req := c.pluginRequest(plugin)
	req.OnceOnly = !ordinary
	return req
}

// oddBreak matches what reviewers are shown as the end of a line, though to a diff it is not.
var oddBreak = regexp.MustCompile(`\r\n?|[\x{2028}\x{2029}]`)

// markBreaks spells such a character out and repeats its line's sign, so that added text cannot pose as removed.
func markBreaks(diff string) string {
	var marked strings.Builder
	for line := range strings.Lines(diff) {
		sign, _ := utf8.DecodeRuneInString(line)
		marked.WriteString(oddBreak.ReplaceAllStringFunc(line, func(found string) string {
			if found == "\r\n" {
				return found
			}
			return sanitize.Escape(found) + found + string(sign)
		}))
	}
	return marked.String()
}
