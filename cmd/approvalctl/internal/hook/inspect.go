package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// Finding is something to know about an agent's hook. One without a next step says that all is well.
type Finding struct {
	// Broken means that calls go unasked, or are all refused.
	Broken            bool
	Message, NextStep string
}

// agentFile is one of an agent's settings files.
type agentFile struct {
	path string
	// place is the flags with which `hook install` writes to it.
	place    []string
	managed  bool
	doc      *document
	handlers []placedHandler
}

// placedHandler is one of approvalctl's handlers, and where in its file it is.
type placedHandler struct {
	handler
	event        string
	group, index int
}

// Inspect checks each agent's hooks in the user's settings, those of the project in this directory, and the managed ones.
func Inspect() (findings []Finding) {
	for _, d := range dialects {
		findings = append(findings, d.inspect()...)
	}
	return findings
}

func (d *dialect) inspect() (findings []Finding) {
	var files []agentFile
	var hooked []Finding
	for _, f := range d.settingsFiles() {
		err := d.load(&f)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			findings = append(findings, Finding{true, fmt.Sprintf("%s cannot be checked for the %s hook: %v.", f.path, d.title, err), "Correct the file."})
		case len(f.handlers) > 0:
			findings = append(findings, d.outdated(f)...)
			hooked = append(hooked, Finding{Message: fmt.Sprintf("The %s hook in %s is current.", d.title, f.path)})
		}
		if err == nil {
			files = append(files, f)
		}
	}
	if len(hooked) > 0 {
		findings = append(findings, d.silent(files)...)
	} else if len(findings) == 0 && slices.Contains(Found(), d.name) {
		return []Finding{{false, d.title + " has no hook, so its calls are put to nobody.", "Run `approvalctl hook install " + d.name + "`."}}
	}
	if len(findings) == 0 {
		return hooked
	}
	return findings
}

// settingsFiles lists a file after those that it overrides.
func (d *dialect) settingsFiles() (files []agentFile) {
	add := func(path string, managed bool, place ...string) {
		if path != "" && !slices.ContainsFunc(files, func(f agentFile) bool { return f.path == path || sameFile(f.path, path) }) {
			files = append(files, agentFile{path: path, place: place, managed: managed})
		}
	}
	user, _ := InstallOptions{}.path(d.settings)
	project, _ := InstallOptions{project: true}.path(d.settings)
	add(user, false)
	if d.settings.userFile != d.settings.projectFile {
		shared := filepath.Join(filepath.Dir(project), d.settings.userFile)
		add(shared, false, "--file", shared)
	}
	add(project, false, "--project")
	managed := managedFiles[runtime.GOOS][d.name]
	add(managed, true, "--file", managed)
	return files
}

var managedFiles = map[string]map[string]string{
	"linux": {"claude": "/etc/claude-code/managed-settings.json", "gemini": "/etc/gemini-cli/settings.json", "cursor": "/etc/cursor/hooks.json"},
	"darwin": {
		"claude": "/Library/Application Support/ClaudeCode/managed-settings.json",
		"gemini": "/Library/Application Support/GeminiCli/settings.json",
		"cursor": "/Library/Application Support/Cursor/hooks.json",
	},
}

func (d *dialect) load(f *agentFile) error {
	text, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	f.doc, err = parseDocument(text, d.settings.comments)
	if err != nil {
		return err
	}
	f.handlers = d.handlersIn(f.doc)
	return nil
}

// handlersIn goes by the file's own events, since another release may have installed other ones.
func (d *dialect) handlersIn(doc *document) (found []placedHandler) {
	var events map[string]any
	doc.read("/hooks", &events)
	ours := d.commandPattern()
	for _, name := range slices.Sorted(maps.Keys(events)) {
		entries, _ := events[name].([]any)
		for i := range entries {
			var g group
			pointer := fmt.Sprintf("/hooks/%s/%d", name, i)
			if d.settings.grouped {
				doc.read(pointer, &g)
			} else {
				g.Hooks = make([]handler, 1)
				doc.read(pointer, &g.Hooks[0])
				g.Matcher = g.Hooks[0].Matcher
			}
			for j, h := range g.Hooks {
				if ours.MatchString(h.Command) {
					h.Matcher = g.Matcher
					found = append(found, placedHandler{h, name, i, j})
				}
			}
		}
	}
	return found
}

// read leaves into as it is if the document has no such value.
func (d *document) read(pointer string, into any) {
	if value := d.root.Find(pointer); value != nil {
		_ = decode(value, into) // The agent cannot use a value of another type either.
	}
}
