package hook

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/go-json-experiment/json"
)

// codexConfig is what Codex's config.toml says about hooks and prompts.
type codexConfig struct {
	// Policy is a word, or a table of finer choices.
	Policy   any            `toml:"approval_policy"`
	Reviewer string         `toml:"approvals_reviewer"`
	Features map[string]any `toml:"features"`
	Hooks    struct {
		State map[string]struct {
			Enabled     any    `toml:"enabled"`
			TrustedHash string `toml:"trusted_hash"`
		} `toml:"state"`
	} `toml:"hooks"`
}

// readCodexConfig lays a project's file over the user's. Only the user's can trust a hook.
func readCodexConfig(project string) (config codexConfig, err error) {
	dir, err := codex.settings.userDir()
	if err != nil {
		return config, err
	}
	if err := config.read(dir); err != nil {
		return config, err
	}
	trust := config.Hooks.State
	config.Hooks.State = nil
	err = config.read(filepath.Join(project, codex.settings.dir))
	config.Hooks.State = trust
	return config, err
}

func (c *codexConfig) read(dir string) error {
	path := filepath.Join(dir, "config.toml")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := toml.Unmarshal(bytes.TrimPrefix(text, byteOrderMark), c); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// runs reports whether the user has trusted this very handler, and left it switched on.
func (c *codexConfig) runs(path string, h placedHandler) bool {
	target, _ := filepath.EvalSymlinks(path)
	for _, spelling := range []string{path, target} {
		state := c.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", spelling, snakeCase(h.event), h.group, h.index)]
		if state.TrustedHash == codexHash(h) && state.Enabled != false {
			return true
		}
	}
	return false
}

// codexHash is the digest by which Codex recognizes a handler that has been trusted.
func codexHash(h placedHandler) string {
	fields := object{"type": h.Type, "command": h.Command, "timeout": h.Timeout, "async": false}
	identity := object{"event_name": snakeCase(h.event), "hooks": []object{fields}}
	if h.Matcher != "" {
		identity["matcher"] = h.Matcher
	}
	if h.OnFailure != "" {
		fields["onFailure"] = h.OnFailure
	}
	if h.StatusMessage != "" {
		fields["statusMessage"] = h.StatusMessage
	}
	text, _ := json.Marshal(identity, json.Deterministic(true)) // It was read from JSON.
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

func snakeCase(name string) string {
	return strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(name, "_$0"))
}
