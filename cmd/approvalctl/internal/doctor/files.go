package doctor

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/shell"
)

// rule is the permissions that a file must not give.
type rule struct {
	forbidden   fs.FileMode
	chmod, risk string
}

var (
	secret = rule{0o077, "go-rwx", "is open to other users"}
	// A TLS key is read through a service's group, so that a reload can pick up a new one.
	groupSecret = rule{0o027, "g-w,o-rwx", "is open to other users"}
	trusted     = rule{0o022, "go-w", "can be changed by other users"}

	secretSetting = regexp.MustCompile(`(TOKEN|SECRET|DATABASE_URL)(_FILE)?$`)
)

func (c check) files(configPath string) {
	if c.state == "" {
		return
	}
	rules := map[string]rule{}
	add := func(r rule, paths ...string) {
		for _, path := range paths {
			if r.forbidden > rules[path].forbidden {
				rules[path] = r
			}
		}
	}
	add(trusted, string(c.state), c.state.Path("tokens"), configPath)
	add(secret, c.state.Key(), c.state.Revocations(), c.state.Ledger(), c.state.Ledger()+"-wal")
	add(secret, entries(c.state.Path("tokens"))...)
	for _, pair := range cli.Settings().Environment() {
		if name, path, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "APPROVALD_") && strings.HasSuffix(name, "_FILE") && secretSetting.MatchString(name) {
			add(secret, path)
		}
	}
	// approvald reads these itself, through its group. systemd hands the other secrets over as credentials.
	var reloaded []string
	if configured, err := config.Load(configPath); err == nil {
		for _, webhook := range configured.Webhooks {
			reloaded = append(reloaded, webhook.SecretFile)
		}
		if configured.OIDC != nil {
			reloaded = append(reloaded, configured.OIDC.ClientSecretFile)
		}
		add(groupSecret, reloaded...)
		for _, channel := range configured.Channels {
			add(secret, channel.TokenFile)
			for name, value := range channel.Env {
				if isSecret := secretSetting.MatchString(name); isSecret && strings.HasSuffix(name, "_FILE") {
					add(secret, value)
				} else if isSecret {
					add(groupSecret, configPath)
				}
			}
		}
	}
	if dir := settings.SystemConfigDir; c.packaged() {
		add(trusted, append(entries(dir), dir)...)
		add(secret, slices.DeleteFunc(entries(dir+"/secrets"), func(path string) bool { return slices.Contains(reloaded, path) })...)
		add(secret, entries(dir+"/agents")...)
		add(groupSecret, readEnvironmentFile(dir+"/edge.env")("APPROVALD_EDGE_TLS_KEY_FILE"), readEnvironmentFile(dir+"/approvald.env")("APPROVALD_TLS_KEY_FILE"))
	}
	for _, path := range slices.Sorted(maps.Keys(rules)) {
		info, err := os.Stat(path)
		if r := rules[path]; err == nil && info.Mode()&r.forbidden != 0 {
			step := "Run `" + shell.Join([]string{"chmod", r.chmod, path}) + "`"
			if r != trusted {
				step += ", and replace any secret in it that someone may have read"
			}
			c.report(problem, step+".", "%s %s (mode %04o).", path, r.risk, info.Mode().Perm())
		}
	}
	if _, err := os.ReadDir(string(c.state)); os.IsPermission(err) {
		c.report(warning, "Run doctor with sudo.", "The files in %s could not be checked.", c.state)
	} else if err == nil {
		c.otherwise("No secret is open to other users.")
	}
}

func entries(dir string) (paths []string) {
	found, _ := os.ReadDir(dir)
	for _, entry := range found {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
