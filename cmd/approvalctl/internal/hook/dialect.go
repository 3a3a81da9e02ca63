package hook

import (
	"context"
	"maps"
	"slices"
)

type object = map[string]any

// event is one of an agent's hook events: how to answer it, and how to subscribe to it.
type event struct {
	name string
	// prompts marks an event that fires only when the agent would ask its user. Pass rules do not apply to it.
	prompts bool
	// allow and pass are the answers for an approved call and for one that is not gated. Nil prints nothing.
	allow, pass object
	// allowWithNote is nil if an allow cannot carry words for the model.
	allowWithNote, deny func(text string) object
	matcher             string
	// observe is set for an event that decides nothing. Whatever goes wrong, its answer is pass.
	observe func(context.Context, *turn)
}

// dialect is one agent's hook contract.
type dialect struct {
	name, title string
	// events begins with the one whose denial is given when the input names none: one that would otherwise let the call run.
	events []event
	tools  map[string]tool
	// dialogs are the tools whose prompt wants more than a permission.
	dialogs map[string]dialog
	// screens says that the first event has an answer that leaves a call to the agent's own permissions.
	screens bool
	// dirFields are the fields that move a shell command. A model can add others, which the agent ignores.
	dirFields []string
	// promptRight, if set, names the right that the agent's prompt for a command asks for.
	promptRight func(*call) string
	// rootSetting is the variable in which the agent names its project's root.
	rootSetting string
	// settings says where the agent keeps its hooks, and in what form.
	settings settingsForm
}

func (d *dialect) event(name string) (event, bool) {
	i := slices.IndexFunc(d.events, func(e event) bool { return e.name == name })
	return d.events[max(i, 0)], i >= 0
}

var dialects = []*dialect{claude, codex, gemini, cursor}

func dialectNamed(name string) *dialect {
	for _, d := range dialects {
		if d.name == name {
			return d
		}
	}
	return nil
}

// Agents returns the names of the agents that have a hook.
func Agents() (names []string) {
	for _, d := range dialects {
		names = append(names, d.name)
	}
	return names
}

func preToolUse(decision, reason string) object {
	return object{"hookSpecificOutput": object{"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}}
}

func denyPreToolUse(reason string) object { return preToolUse("deny", reason) }

// withContext adds a note to an answer to PreToolUse.
func withContext(allow object) func(note string) object {
	return func(note string) object {
		output := object{"hookEventName": "PreToolUse", "additionalContext": note}
		decision, _ := allow["hookSpecificOutput"].(object)
		maps.Copy(output, decision)
		return object{"hookSpecificOutput": output}
	}
}

const permissionRequestEvent = "PermissionRequest"

func promptAnswer(decision object) object {
	return object{"hookSpecificOutput": object{"hookEventName": permissionRequestEvent, "decision": decision}}
}

const everyTool = ".*"

func permissionRequest() event {
	return event{
		name: permissionRequestEvent, prompts: true, matcher: everyTool,
		allow: promptAnswer(object{"behavior": "allow"}),
		deny:  func(reason string) object { return promptAnswer(object{"behavior": "deny", "message": reason}) },
	}
}

const claudeActingTools = "Bash|PowerShell|Monitor|Write|Edit|MultiEdit|NotebookEdit|mcp__.*"

var claudeAllow = preToolUse("allow", "Allowed through approvald")

var claude = &dialect{
	name: "claude", title: "Claude Code", rootSetting: "CLAUDE_PROJECT_DIR",
	events: []event{
		{name: "PreToolUse", matcher: "^(" + claudeActingTools + ")$", allow: claudeAllow, allowWithNote: withContext(claudeAllow), deny: denyPreToolUse},
		permissionRequest(),
		{name: "UserPromptSubmit", observe: turnBegins},
		{name: "Stop", observe: turnEnds},
		{name: "Notification", matcher: claudeIdle + "|" + claudePrompting + "|elicitation_dialog", observe: turnWaits},
	},
	screens: true,
	dialogs: map[string]dialog{"AskUserQuestion": askQuestions, "ExitPlanMode": askAboutPlan},
	tools: map[string]tool{
		"Bash": shellTool, "Monitor": monitorTool, "PowerShell": powerShellTool,
		"Write": writeTool, "Edit": claudeEditTool, "MultiEdit": opaqueEditTool, "NotebookEdit": opaqueEditTool,
		"Read": readTool, "Grep": readTool, "Glob": listTool, "LS": listTool,
		"TodoWrite": listTool, "AskUserQuestion": dialogTool, "ExitPlanMode": dialogTool,
	},
	settings: settingsForm{
		homeSetting: "CLAUDE_CONFIG_DIR", dir: ".claude", userFile: "settings.json", projectFile: "settings.local.json",
		grouped: true, extra: handler{OnFailure: "block"},
		advice: "Start Claude Code again to load it.",
	},
}

var codex = &dialect{
	name: "codex", title: "Codex",
	// Codex counts an explicit allow of PreToolUse as a failure of the hook.
	events: []event{
		{name: "PreToolUse", matcher: "^(Bash|apply_patch|mcp__.*)$", allowWithNote: withContext(nil), deny: denyPreToolUse},
		permissionRequest(),
		{name: "UserPromptSubmit", observe: turnBegins},
		{name: "Stop", observe: turnEnds},
	},
	screens:   true,
	tools:     map[string]tool{"Bash": shellTool, "apply_patch": patchTool},
	dirFields: []string{"workdir"}, promptRight: codexRight,
	settings: settingsForm{
		homeSetting: "CODEX_HOME", dir: ".codex", userFile: "hooks.json", projectFile: "hooks.json",
		grouped: true, extra: handler{OnFailure: "block", StatusMessage: "Waiting for approval"},
		advice: "Codex skips the hook until you trust it: start Codex and open /hooks.",
	},
}

var gemini = &dialect{
	name: "gemini", title: "Gemini CLI", rootSetting: "GEMINI_PROJECT_DIR",
	events: []event{{
		name: "BeforeTool", matcher: "^(run_shell_command|write_file|replace|mcp_.*)$",
		// Gemini's allow grants nothing: its own policy is applied afterwards.
		allow: object{"decision": "allow"}, pass: object{"decision": "allow"},
		deny: func(reason string) object { return object{"decision": "deny", "reason": reason} },
	},
		{name: "BeforeAgent", observe: turnBegins},
		{name: "AfterAgent", observe: turnEnds},
		{name: "Notification", observe: turnWaits},
	},
	screens: true,
	tools: map[string]tool{
		"run_shell_command": shellTool, "write_file": geminiWriteTool, "replace": geminiEditTool,
		"read_file": readTool, "grep_search": readTool, "search_file_content": readTool,
		"glob": listTool, "list_directory": listTool, "write_todos": listTool, "ask_user": dialogTool,
	},
	dirFields: []string{"dir_path"},
	settings: settingsForm{
		homeSetting: "GEMINI_CLI_HOME", homeIsParent: true, dir: ".gemini", userFile: "settings.json", projectFile: "settings.json",
		grouped: true, comments: true, milliseconds: true, extra: handler{Name: "approvald"},
		ifKilled: `{"decision":"deny","reason":"approvald did not allow this call: its hook was killed"}`,
		advice:   "Gemini CLI runs hooks only in folders that you trust, and no hook can answer its own prompts. To walk away, start it with --approval-mode yolo.",
	},
}

const (
	cursorShell  = "beforeShellExecution"
	cursorMCP    = "beforeMCPExecution"
	cursorPrompt = "beforeSubmitPrompt"
	cursorStop   = "stop"
)

func cursorEvent(name, matcher string) event {
	return event{
		name: name, matcher: matcher,
		// Cursor has no answer that means "no opinion", and with failClosed it takes silence for a failure.
		allow: object{"permission": "allow"}, pass: object{"permission": "allow"},
		deny: func(reason string) object {
			return object{"permission": "deny", "user_message": reason, "agent_message": reason}
		},
	}
}

var cursor = &dialect{
	name: "cursor", title: "Cursor",
	events: []event{
		cursorEvent(cursorShell, ""), cursorEvent(cursorMCP, ""), cursorEvent("preToolUse", "Write|Delete"),
		{name: cursorPrompt, observe: turnBegins, pass: object{"continue": true}},
		{name: cursorStop, observe: turnEnds, pass: object{}},
	},
	tools:     map[string]tool{"Shell": shellTool, "Write": writeTool, "Delete": opaqueEditTool, "Read": readTool, "Grep": readTool},
	dirFields: []string{"working_directory", "cwd"},
	settings: settingsForm{
		dir: ".cursor", userFile: "hooks.json", projectFile: "hooks.json", versioned: true, extra: handler{FailClosed: true},
		advice: "Start Cursor again to load it.",
	},
}
