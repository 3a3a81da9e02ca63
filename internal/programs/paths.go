package programs

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// These match lower case, because the usual file systems of macOS and Windows ignore case.
var (
	// secretName matches one part of a path.
	secretName = regexp.MustCompile(`^(` +
		`\.(ssh|gnupg|aws|azure|kube|docker|password-store|netrc|npmrc|pypirc|pgpass|my\.cnf|git-credentials|vault-token|htpasswd|envrc|claude\.json|\w+_history)` +
		`|\.env(\..*)?|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|keychains|keyrings` +
		`|\.?(credentials?|secrets?|auth|oauth_creds|tokens?)\.(json|ya?ml|toml|ini|txt)|.*\.(env|pem|key|p12|pfx|jks|keystore|kdbx|token|secret|tfstate|tfvars)` +
		`)$`)
	// secretFile matches a file's name. As a directory's name, these are common in source code.
	secretFile = regexp.MustCompile(`^\.?(credentials?|secrets?|token|kubeconfig)$`)
	secretPath = regexp.MustCompile(`^/(proc|sys|dev|(var/)?run/(secrets|credentials)|(private/)?etc/(g?shadow-?|ssh|ssl/private))(/|$)` +
		`|/\.config/(gh|gcloud|rclone)(/|$)`)
	gateState  = regexp.MustCompile(`^/((private/)?etc|var/lib(/private)?)/approvald(/|$)|/\.local/state/approvald(/|$)`)
	sampleName = regexp.MustCompile(`\.(example|sample|template|dist)(\.(json|ya?ml))?$`)
	// keyFile matches the names that cloud consoles and tools give to keys, state and settings with secrets.
	keyFile = regexp.MustCompile(`(service[-_]?account|client[-_]?secret|adminsdk).*\.json$` +
		`|(^|[-_.])(key|creds|credentials?|secrets?)(\.\w+)?\.(json|ya?ml)$|\.(tfvars\.json|kubeconfig|ppk|p8|ovpn|keytab)$`)
	// copySuffix matches what an editor, a tool or a person adds to the name of a copy.
	copySuffix = regexp.MustCompile(`(~|[-_.](backup|bak|old|orig|save|swp|tmp|copy|gz|\d+))+$`)

	// controlName matches what decides how an agent is gated, or what git or a shell runs unasked.
	controlName = regexp.MustCompile(`^\.(claude|codex|gemini|cursor|git|gitconfig|mcp\.json|husky|githooks|profile|bash(rc|_profile|_login)|z(shrc|shenv|profile|login))$`)
	// worktree matches a checkout that an agent keeps among its settings. Its files are the project's.
	worktree     = regexp.MustCompile(`/\.(claude|codex|gemini|cursor)/worktrees/[^/]+(/|$)`)
	hookSettings = regexp.MustCompile(`(^|/)(\.claude/settings(\.local)?\.json|\.gemini/settings\.json|\.(codex|cursor)/hooks\.json)$`)
)

// IsCredential reports whether a clean path is that of a credential, or lies in a directory of them, by its name.
func IsCredential(file string) bool {
	return IsSecretPlace(file) || slices.ContainsFunc(strings.Split(file, "/"), IsSecretName)
}

// IsSecretPlace reports whether an absolute path lies where the system, a tool or approvald keeps secrets.
func IsSecretPlace(file string) bool {
	return secretPath.MatchString(strings.ToLower(file)) || IsGateState(file) || matches(toolCredentials(), file)
}

// IsSecretName reports whether a file or directory of this name holds credentials.
func IsSecretName(name string) bool {
	name = strings.ToLower(name)
	original := copySuffix.ReplaceAllString(name, "")
	return (secretName.MatchString(original) || keyFile.MatchString(original)) && !sampleName.MatchString(name)
}

// IsSecretIfFile reports whether a path is a credential's unless it is a directory, as "secrets" and "token" are.
func IsSecretIfFile(file string) bool {
	return secretFile.MatchString(copySuffix.ReplaceAllString(strings.ToLower(path.Base(file)), ""))
}

// IsGateState reports whether an absolute path lies in one of the usual places of approvald's state or configuration.
func IsGateState(file string) bool { return gateState.MatchString(strings.ToLower(file)) }

// IsProtected reports whether a clean path belongs to the settings of git, an agent or a shell.
func IsProtected(file string) bool {
	return slices.ContainsFunc(strings.Split(worktree.ReplaceAllString(strings.ToLower(file), "/"), "/"), controlName.MatchString)
}

// IsHookSettings reports whether a clean path is a file in which an agent keeps its hooks.
func IsHookSettings(file string) bool { return hookSettings.MatchString(strings.ToLower(file)) }
