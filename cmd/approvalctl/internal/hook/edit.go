package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// maxCompared is the largest file that a write is compared with.
const maxCompared = 4 << 20

var patchedFile = regexp.MustCompile(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$`)

// writeTool shows a new content against what the file holds now.
func writeTool(c *call) (*sdk.Request, error) {
	path, content := c.text("file_path"), c.text("content")
	if !c.hasText("content") || path == "" {
		return otherTool(c)
	}
	if len(content) > maxCompared {
		return nil, gate.ErrTooLarge
	}
	verb, oldName := "Overwrite", path
	old, err := c.current(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		verb, oldName = "Create", os.DevNull
	case err != nil:
		oldName += " (all of it is replaced; it is not shown)"
	}
	diff := cmp.Or(udiff.Unified(oldName, path, old, content), fmt.Sprintf("--- %s\n+++ %s\n", oldName, path))
	return c.change(verb, []string{path}, diff, "file_path", "content"), nil
}

// current returns a file's text, unless that should not or cannot be sent to a reviewer.
func (c *call) current(path string) (string, error) {
	errWithheld := errors.New("withheld")
	info, err := os.Stat(c.place.Join(path))
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxCompared || !c.place.Ordinary(path) {
		return "", errWithheld
	}
	text, err := os.ReadFile(c.place.Join(path))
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
	diff, err := udiff.ToUnified(path, path, old, udiff.Lines(old, replacement), len(old))
	if err != nil {
		return nil, err
	}
	return c.change("Edit", []string{path}, diff, "file_path", "old_string", "new_string"), nil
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
	plugin := gate.Plugin(verb+" "+strings.Join(names, ", "), description)
	plugin.Detail = detail.String() + diff
	if slices.ContainsFunc(paths, c.place.Secret) {
		plugin.Severity = approvaldv1.Severity_SEVERITY_CRITICAL
	}
	req := c.pluginRequest(plugin)
	req.OnceOnly = !ordinary
	return req
}
