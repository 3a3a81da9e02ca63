package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/tailscale/hujson"

	"github.com/approvald/approvald/cmd/approvalctl/internal/atomicfile"
	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/shell"
)

// margin is how much longer than the hook the agent waits, so that the hook's denial always comes first.
const margin = time.Minute

// observerTimeout is the agent's limit for a hook that decides nothing.
const observerTimeout = 30 * time.Second

// maxTimeout keeps the agent's limit within a JavaScript timer. A longer one fires at once, and the tool runs.
const maxTimeout = 24 * 24 * time.Hour

// settingsForm says where an agent keeps its hooks, and in what form.
type settingsForm struct {
	// homeSetting moves dir or, with homeIsParent, the directory that holds it.
	homeSetting                string
	homeIsParent               bool
	dir, userFile, projectFile string
	// grouped handlers sit in a list below their matcher, instead of beside it.
	grouped                           bool
	comments, milliseconds, versioned bool
	// extra holds the agent's own fields of a handler.
	extra handler
	// ifKilled is the denial that the shell prints for a hook that dies, where the agent would run the tool.
	ifKilled string
	// advice is what the user has to know or do after installing.
	advice string
}

// handler is one hook in an agent's settings.
type handler struct {
	Name          string `json:"name,omitzero"`
	Type          string `json:"type,omitzero"`
	Command       string `json:"command"`
	Matcher       string `json:"matcher,omitzero"`
	Timeout       int64  `json:"timeout"`
	OnFailure     string `json:"onFailure,omitzero"`
	FailClosed    bool   `json:"failClosed,omitzero"`
	StatusMessage string `json:"statusMessage,omitzero"`
}

type group struct {
	Matcher string    `json:"matcher,omitzero"`
	Hooks   []handler `json:"hooks"`
}

func (f settingsForm) userDir() (string, error) {
	if moved := os.Getenv(f.homeSetting); moved != "" && f.homeIsParent {
		return filepath.Join(moved, f.dir), nil
	} else if moved != "" {
		return moved, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, f.dir), err
}

// handlers returns what to install, by event.
func (d *dialect) handlers(o InstallOptions) (map[string]handler, error) {
	if time.Duration(o.Timeout) > maxTimeout {
		return nil, cli.Usagef("--timeout is over the limit of %s, the longest that an agent can wait", cli.Brief(maxTimeout))
	}
	command, err := d.commandLine(o.Options)
	if err != nil {
		return nil, err
	}
	handlers := map[string]handler{}
	for i, e := range d.events {
		h, timeout, line := d.settings.extra, time.Duration(o.Timeout)+margin, command
		h.Matcher = e.matcher
		switch {
		case e.observe != nil && o.noNotify && !o.sendTask:
			continue
		case e.observe != nil:
			// Its failure must not hold the agent up.
			h, timeout = handler{Name: h.Name, Matcher: e.matcher}, observerTimeout
		case i == 0 && d.screens && !o.EveryCall:
			h.Matcher, line = everyTool, line+" --screen"
		}
		if e.observe == nil && d.settings.ifKilled != "" {
			line += " || " + shell.Join([]string{"echo", d.settings.ifKilled})
		}
		h.Command, h.Timeout = line, int64(timeout/time.Second)
		if d.settings.milliseconds {
			h.Timeout = timeout.Milliseconds()
		}
		if d.settings.grouped {
			h.Type = "command"
		}
		handlers[e.name] = h
	}
	return handlers, nil
}

// commandLine spells out the program's path and where approvald is, since an editor seldom has the shell's environment.
func (d *dialect) commandLine(o Options) (string, error) {
	program, err := cli.Program()
	if err != nil {
		return "", err
	}
	var argv []string
	if state, err := settings.StateDir(); err == nil && os.Getenv("APPROVALD_STATE_DIR")+os.Getenv("XDG_STATE_HOME") != "" {
		argv = append(argv, "APPROVALD_STATE_DIR="+string(state))
	}
	for _, name := range []string{"ADDR", "ALLOW_PLAINTEXT", "SOCKET", "TOKEN_FILE", "CA_FILE", "CLIENT_CERT_FILE", "CLIENT_KEY_FILE"} {
		value := os.Getenv("APPROVALD_" + name)
		if value == "" {
			continue
		}
		if name != "ADDR" && name != "ALLOW_PLAINTEXT" {
			if value, err = filepath.Abs(value); err != nil {
				return "", err
			}
		}
		argv = append(argv, "APPROVALD_"+name+"="+value)
	}
	if len(argv) > 0 {
		argv = slices.Insert(argv, 0, "env")
	}
	argv = append(argv, program, "hook", d.name)
	if o.Timeout != DefaultOptions().Timeout {
		argv = append(argv, "--timeout", time.Duration(o.Timeout).String())
	}
	if o.NoPass {
		argv = append(argv, "--no-pass")
	}
	if o.promptWhenDown {
		argv = append(argv, "--when-down", "prompt")
	}
	if o.sendTask {
		argv = append(argv, "--send-task")
	}
	if o.noNotify {
		argv = append(argv, "--no-notify")
	}
	if o.notifyAfter != DefaultOptions().notifyAfter {
		argv = append(argv, "--notify-after", time.Duration(o.notifyAfter).String())
	}
	return shell.Join(argv), nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// rewrite makes wanted the only hooks of approvalctl in a settings file, and reports whether that changed it.
func (d *dialect) rewrite(path string, wanted map[string]handler) (doc *document, changed bool, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, false, err
	}
	var before []byte
	if doc, err = parseDocument(text, d.settings.comments || len(wanted) == 0); err == nil {
		before = doc.bytes()
		d.removeAllBut(doc, wanted)
		err = d.add(doc, wanted)
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s was left as it is: %w; correct it and try again", path, err)
	}
	if bytes.Equal(before, doc.bytes()) {
		return doc, false, nil
	}
	return doc, true, atomicfile.Write(path, doc.bytes())
}

// commandPattern matches a command that runs this hook, wherever the program is and whatever its flags.
func (d *dialect) commandPattern() *regexp.Regexp {
	program, _ := os.Executable()
	return regexp.MustCompile(`(^|[\s/'"])(approvalctl|` + regexp.QuoteMeta(filepath.Base(program)) + `)['"]?\s+hook\s+` + d.name + `\b`)
}

// removeAllBut removes approvalctl's handlers, and the containers that this empties. It leaves in place
// one that is already as wanted, and deletes that from wanted.
func (d *dialect) removeAllBut(doc *document, wanted map[string]handler) {
	ours := d.commandPattern()
	isStale := func(eventName, matcher string, value *hujson.Value) bool {
		var command string
		if found := value.Find("/command"); found == nil || decode(found, &command) != nil || !ours.MatchString(command) {
			return false
		}
		if h := (handler{Matcher: matcher}); decode(value, &h) == nil && h == wanted[eventName] {
			delete(wanted, eventName)
			return false
		}
		return true
	}
	prune(&doc.root, func(name string, hooks *hujson.Value) bool {
		return name == "hooks" && prune(hooks, func(eventName string, entries *hujson.Value) bool {
			return prune(entries, func(_ string, entry *hujson.Value) bool {
				if !d.settings.grouped {
					return isStale(eventName, "", entry)
				}
				var g group
				_ = decode(entry, &g) // A group that does not decode is not as wanted.
				return prune(entry.Find("/hooks"), func(_ string, value *hujson.Value) bool { return isStale(eventName, g.Matcher, value) })
			}) && wanted[eventName] == handler{}
		}) && len(wanted) == 0
	})
}

func (d *dialect) add(doc *document, wanted map[string]handler) error {
	for _, e := range d.events {
		h, missing := wanted[e.name]
		if !missing {
			continue
		}
		if d.settings.versioned {
			if _, err := doc.child(&doc.root, 0, "version", 1); err != nil {
				return err
			}
		}
		hooks, err := doc.child(&doc.root, 0, "hooks", object{})
		if err != nil {
			return err
		}
		entries, err := doc.child(hooks, 1, e.name, []any{})
		if err != nil {
			return err
		}
		var entry any = h
		if d.settings.grouped {
			matcher := h.Matcher
			h.Matcher = ""
			entry = group{Matcher: matcher, Hooks: []handler{h}}
		}
		doc.push(entries, 2, entry)
	}
	return nil
}

// switchedOff returns the setting in this file that keeps the agent from running any hook, if there is one.
func switchedOff(doc *document) string {
	for pointer, off := range map[string]hujson.Kind{"/disableAllHooks": 't', "/hooksConfig/enabled": 'f'} {
		if value := doc.root.Find(pointer); value != nil && value.Value.Kind() == off {
			return pointer[1:]
		}
	}
	return ""
}
