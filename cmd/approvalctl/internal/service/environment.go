package service

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/workerinfo"
)

const stateVariable = "APPROVALD_STATE_DIR"

var (
	keptName   = regexp.MustCompile(`^(APPROVALD_\w+|(?i:https?_proxy|no_proxy)|SSL_CERT_(FILE|DIR)|TZ|PATH)$`)
	clientName = regexp.MustCompile(`^APPROVALD_(ADDR|TOKEN|TOKEN_FILE)$`)
	secretName = regexp.MustCompile(`_(TOKEN|SECRET|DATABASE_URL)$`)
	pathName   = regexp.MustCompile(`_(FILE|CONFIG|SOCKET|STATE_DIR)$`)
	// addressWithLogin allows for a proxy's address, which needs no scheme.
	addressWithLogin = regexp.MustCompile(`^(\w+://)?[^/@]+@`)
)

// environment is the settings that the service runs with.
type environment map[string]string

func (e environment) names() []string { return slices.Sorted(maps.Keys(e)) }

func (e environment) state() settings.State { return settings.State(e[stateVariable]) }

func (e environment) listening() bool {
	conn, err := net.DialTimeout("unix", cmp.Or(e["APPROVALD_SOCKET"], e.state().Path("approvald.sock")), time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// updated returns e with the settings of a shell, and then those of flags, laid over it.
func (e environment) updated(shell []string, flags map[string]string) (environment, error) {
	env := maps.Clone(e)
	for _, pair := range shell {
		name, value, _ := strings.Cut(pair, "=")
		if value != "" && keptName.MatchString(name) && !clientName.MatchString(name) {
			env[name] = value
		}
	}
	maps.Copy(env, flags)
	// PATH differs from shell to shell, which is no reason for a restart.
	env["PATH"] = cmp.Or(e["PATH"], env["PATH"])
	if env.state() == "" {
		state, err := cli.Settings().StateDir()
		if err != nil {
			return nil, err
		}
		env[stateVariable] = string(state)
	}
	for name, value := range env {
		// As a path, a URL's login would get past check.
		if !pathName.MatchString(name) || strings.Contains(value, "://") {
			continue
		}
		path, err := filepath.Abs(value)
		if err != nil {
			return nil, err
		}
		env[name] = path
	}
	configured, err := config.Load(cmp.Or(env["APPROVALD_CONFIG"], env.state().Path("config.yaml")))
	if err != nil {
		return nil, err
	}
	// A credential that `setup` has moved into a file may still be in the shell.
	for name, channel := range configured.Channels {
		prefix := workerinfo.Prefix(name)
		maps.DeleteFunc(env, func(variable, _ string) bool {
			return strings.HasPrefix(variable, prefix) && channel.Env[variable+"_FILE"] != ""
		})
	}
	return env, env.check()
}

// check keeps secrets out of the definition, which the manager shows to whoever asks.
func (e environment) check() error {
	for _, name := range e.names() {
		switch {
		case secretName.MatchString(name):
			return fmt.Errorf("%s holds a secret, which the service takes only from a file; put it in one, set %[1]s_FILE, and unset %[1]s", name)
		case addressWithLogin.MatchString(e[name]):
			return fmt.Errorf("%s holds a login, which the service does not store; unset it, and give it to the channel that needs it under `env` in the configuration", name)
		case !isPlainText(e[name]):
			return fmt.Errorf("%s holds a control character or is not UTF-8; correct it", name)
		}
	}
	_, err := settings.ParseSite(e["APPROVALD_PUBLIC_URL"], e["APPROVALD_BASE_PATH"])
	return err
}

func isPlainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
