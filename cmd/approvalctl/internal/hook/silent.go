package hook

import (
	"cmp"
	"fmt"
	"slices"
)

// silent finds the agent's own settings that keep an installed hook from being called.
func (d *dialect) silent(files []agentFile) []Finding {
	if d == codex {
		return codexSilent(files)
	}
	var off, offIn, mode string
	managed := false
	for _, f := range files {
		f.doc.read("/permissions/defaultMode", &mode)
		managed = managed || f.managed && len(f.handlers) > 0
		// A later file can switch hooks on again.
		if off != "" && f.doc.root.Find("/"+off) != nil {
			off = ""
		}
		var disabled []string
		var managedOnly bool
		f.doc.read("/hooksConfig/disabled", &disabled)
		f.doc.read("/allowManagedHooksOnly", &managedOnly)
		switch setting := switchedOff(f.doc); {
		case setting != "":
			off, offIn = setting, f.path
		case slices.Contains(disabled, d.settings.extra.Name):
			return []Finding{{true, fmt.Sprintf("The %s hook never runs: hooksConfig/disabled in %s names it.", d.title, f.path), "Remove it from that list."}}
		case f.managed && managedOnly && !managed:
			off, offIn = "allowManagedHooksOnly", f.path
		case d == claude && managed:
			off = "" // Only the managed file can switch off its own hooks.
		}
	}
	if off != "" {
		return []Finding{{true, fmt.Sprintf("The %s hook never runs: %s in %s switches it off.", d.title, off, offIn), "Remove that setting."}}
	}
	mode = cmp.Or(mode, "auto")
	if d != claude || !slices.Contains([]string{"auto", "bypassPermissions", "dontAsk"}, mode) || d.seesUnprompted(files) {
		return nil
	}
	message := fmt.Sprintf("Claude Code starts in %s mode, where it decides without prompting, and the hook stays silent.", mode)
	return []Finding{{true, message, d.widen(files)}}
}

// seesUnprompted reports whether a handler judges the calls that the agent would not prompt for.
func (d *dialect) seesUnprompted(files []agentFile) bool {
	return slices.ContainsFunc(files, func(f agentFile) bool {
		return slices.ContainsFunc(f.handlers, func(h placedHandler) bool {
			return h.event == d.events[0].name
		})
	})
}

// widen words the step that installs the hook again, to gate more.
func (d *dialect) widen(files []agentFile) string {
	f := files[slices.IndexFunc(files, func(f agentFile) bool { return len(f.handlers) > 0 })]
	flags, _ := d.closestInstall(f)
	return d.reinstall(f, flags...)
}

func codexSilent(files []agentFile) (findings []Finding) {
	config, err := readCodexConfig(".")
	if err != nil {
		return []Finding{{true, fmt.Sprintf("Codex's settings cannot be checked: %v.", err), "Correct the file."}}
	}
	if cmp.Or(config.Features["hooks"], config.Features["codex_hooks"]) == false {
		return []Finding{{true, "The Codex hook never runs: [features] in config.toml switches hooks off.", "Remove that setting."}}
	}
	for _, f := range files {
		if slices.ContainsFunc(f.handlers, func(h placedHandler) bool { return !config.runs(f.path, h) }) {
			findings = append(findings, Finding{true, fmt.Sprintf("Codex skips the hook in %s: it is not trusted as it is now, or is switched off.", f.path), "Start Codex, open /hooks, and trust it."})
		}
	}
	if config.Policy == "never" && !codex.seesUnprompted(files) {
		findings = append(findings, Finding{true, "Codex's approval_policy is never, so it does not prompt, and the hook stays silent.", codex.widen(files)})
	}
	return findings
}
