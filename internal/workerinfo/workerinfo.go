// Package workerinfo is the JSON that a worker prints for `describe` and `check`. docs/writing-a-channel.md documents it.
package workerinfo

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Description says what a worker needs.
type Description struct {
	Platform     string    `json:"platform"`
	Title        string    `json:"title"`
	Language     string    `json:"language,omitempty"`
	HealthPort   int       `json:"health_port,omitempty"`
	Instructions string    `json:"instructions,omitempty"`
	Settings     []Setting `json:"settings"`
}

// Setting is one of the worker's own environment variables.
type Setting struct {
	Name     string `json:"name"`
	Title    string `json:"title,omitempty"`
	Help     string `json:"help,omitempty"`
	Secret   bool   `json:"secret,omitempty"`
	Required bool   `json:"required,omitempty"`
	APIPath  string `json:"api_path,omitempty"`
}

// Bot is what a check has learnt.
type Bot struct {
	Name       string `json:"name,omitempty"`
	InviteLink string `json:"invite_link,omitempty"`
}

// Prefix begins the name of each of a platform's settings.
func Prefix(platform string) string {
	return "APPROVALD_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(platform)) + "_"
}

// NamesSecret reports whether a variable of that name holds a secret.
func NamesSecret(name string) bool {
	return strings.HasSuffix(name, "_TOKEN") || strings.HasSuffix(name, "_SECRET")
}

// Label is what to call the setting in a prompt.
func (s Setting) Label() string { return cmp.Or(s.Title, s.Name) }

// File names the file for a secret: APPROVALD_SLACK_BOT_TOKEN is kept in slack.bot-token.
func (d Description) File(secret Setting) string {
	return d.Platform + "." + strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(secret.Name, Prefix(d.Platform)), "_", "-"))
}

// Required returns the settings that must be given and are, or are not, secret.
func (d Description) Required(secret bool) (found []Setting) {
	for _, setting := range d.Settings {
		if setting.Required && setting.Secret == secret {
			found = append(found, setting)
		}
	}
	return found
}

var (
	variable = regexp.MustCompile(`^[A-Z0-9_]+$`)
	title    = regexp.MustCompile(`^[\pL\pN][\pL\pN .+_-]*$`)
	oneLine  = regexp.MustCompile(`^[^\pC\\]*$`)
)

// Check refuses what could not go into a path, a unit or a compose file as it is. The names keep a worker to its own
// variables, and let `approvalctl up` tell which of them to withhold from the other processes.
func (d Description) Check() error {
	switch {
	case !title.MatchString(d.Title) || utf8.RuneCountInString(d.Title) > 40:
		return fmt.Errorf("its title %q is not a short name", d.Title)
	case d.Language != "" && d.Language != "en" && d.Language != "zh":
		return fmt.Errorf("its language %q is neither en nor zh", d.Language)
	case d.HealthPort < 0 || d.HealthPort > 65535:
		return fmt.Errorf("its health port %d is no port", d.HealthPort)
	}
	seen := map[string]bool{}
	for _, s := range d.Settings {
		switch {
		case !variable.MatchString(s.Name) || !strings.HasPrefix(s.Name, Prefix(d.Platform)) || seen[s.Name]:
			return fmt.Errorf("the name of its setting %q must be in capitals, be unique and begin with %s", s.Name, Prefix(d.Platform))
		case s.Secret != NamesSecret(s.Name):
			return fmt.Errorf("%s: the name of a secret, and of nothing else, must end in _TOKEN or _SECRET", s.Name)
		case !oneLine.MatchString(s.Title + s.Help + s.APIPath):
			return fmt.Errorf("the title and help of %s must each be one line, without backslashes", s.Name)
		}
		seen[s.Name] = true
	}
	return nil
}
