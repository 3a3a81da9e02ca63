package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/atomicfile"
	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/up"
	"github.com/approvald/approvald/cmd/approvalctl/internal/worker"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/workerinfo"
)

// value is one of the worker's settings.
type value struct {
	workerinfo.Setting
	text string
	// inFile is true of a secret that the configuration already points to. It stays where it is.
	inFile bool
}

// flagged returns the settings that flags give, by name.
func (s *setup) flagged() (map[string]string, error) {
	given, prefix := map[string]string{}, workerinfo.Prefix(s.channel)
	for name, text := range map[string]string{prefix + "APP_ID": s.appID, prefix + "API_URL": s.apiURL} {
		if text != "" {
			given[name] = text
		}
	}
	for _, pair := range s.set {
		name, text, found := strings.Cut(pair, "=")
		if !found {
			return nil, cli.Usagef("--set takes NAME=VALUE")
		}
		given[strings.ToUpper(name)] = text
	}
	for name := range given {
		if !slices.ContainsFunc(s.platform.Settings, func(known workerinfo.Setting) bool { return known.Name == name && !known.Secret }) {
			return nil, cli.Usagef("a flag gives %.60s, which is a secret or no setting of the %s worker; its --help lists them", name, s.channel)
		}
	}
	required := s.platform.Required(true)
	if len(s.secretFiles) > len(required) {
		return nil, cli.Usagef("--secret-file is given %d times, but %s takes %d", len(s.secretFiles), s.platform.Title, len(required))
	}
	for i, path := range s.secretFiles {
		secret, err := settings.ReadSecret(path)
		if errors.Is(err, fs.ErrNotExist) {
			// The name is not repeated, in case it is the credential itself.
			err = cli.Usagef("--secret-file names no file; put the %s in a file, and give its path", required[i].Label())
		}
		if err != nil {
			return nil, err
		}
		given[required[i].Name] = secret
	}
	return given, nil
}

// givenValues takes each setting from the flags, the environment or the configuration, in that order.
func (s *setup) givenValues() ([]*value, error) {
	flagged, err := s.flagged()
	if err != nil {
		return nil, err
	}
	var values []*value
	for _, setting := range s.platform.Settings {
		v, stored := &value{Setting: setting}, s.worker.Env
		text, isFlagged := flagged[v.Name]
		switch fromShell := cli.Settings().Variable(v.Name); {
		case isFlagged:
			v.text = text
		case v.Secret:
			if v.text, err = settings.SecretFrom(v.Name, fromShell, cli.Settings().Variable(v.Name+"_FILE")); err != nil {
				return nil, err
			}
			if v.text == "" {
				// A stored file that cannot be read is replaced, like a credential that is refused.
				kept, _ := settings.ReadSecret(stored[v.Name+"_FILE"])
				v.text, v.inFile = cmp.Or(kept, stored[v.Name]), kept != ""
			}
		case v.APIPath != "" && s.apiURL != "":
			v.text = cmp.Or(fromShell, strings.TrimRight(s.apiURL, "/")+v.APIPath)
		default:
			v.text = cmp.Or(fromShell, stored[v.Name])
		}
		values = append(values, v)
	}
	return values, nil
}

// acceptedValues returns settings that the platform accepts. If it can, it asks for them until it does.
func (s *setup) acceptedValues(ctx context.Context) ([]*value, error) {
	values, err := s.givenValues()
	if err != nil {
		return nil, err
	}
	required := slices.DeleteFunc(slices.Clone(values), func(v *value) bool { return !v.Required })
	for asks, first := s.missing(required), true; ; first = false {
		if asks != nil && s.prompter == nil {
			return nil, asks
		}
		if asks != nil && first {
			for line := range strings.Lines(s.platform.Instructions) {
				s.out.Linef("%s", strings.TrimRight(line, "\r\n"))
			}
		}
		if asks != nil {
			if err := s.ask(required); err != nil {
				return nil, err
			}
		}
		asks = s.check(ctx, values)
		if _, refused := errors.AsType[worker.RefusedError](asks); !refused || s.prompter == nil || len(required) == 0 {
			return values, asks
		}
		s.out.Line(cli.Red(asks.Error()))
		for _, v := range required {
			if v.Secret {
				v.text, v.inFile = "", false
			}
		}
	}
}

// missing says how to give each required setting that has no value.
func (s *setup) missing(required []*value) error {
	var steps []string
	for _, v := range required {
		switch {
		case v.text != "":
		case v.Secret:
			steps = append(steps, fmt.Sprintf("no %s; give --secret-file FILE, or set %s", v.Label(), v.Name))
		default:
			steps = append(steps, fmt.Sprintf("no %s; give --set %s=VALUE", v.Label(), v.Name))
		}
	}
	if steps == nil {
		return nil
	}
	return cli.Usagef("%s", strings.Join(steps, "; and "))
}

func (s *setup) ask(required []*value) (err error) {
	for _, v := range required {
		if !v.Secret {
			v.text, err = s.prompter.line(v.Label(), v.text, nil)
		} else if v.text == "" {
			v.text, err = s.prompter.secret("Paste the " + v.Label())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// check passes the secrets in the worker's environment, so that none is written before it has been accepted.
func (s *setup) check(ctx context.Context, values []*value) (err error) {
	env := map[string]string{}
	maps.Copy(env, s.worker.Env)
	var secrets []string
	for _, v := range values {
		env[v.Name] = v.text
		if v.Secret && v.text != "" {
			secrets = append(secrets, v.text)
			delete(env, v.Name+"_FILE")
		}
	}
	s.bot, err = up.Worker(s.state, s.channel, config.Channel{Command: s.worker.Command, Env: env}).Check(ctx, secrets...)
	if _, refused := errors.AsType[worker.RefusedError](err); refused {
		return fmt.Errorf("the %s settings were refused: %w", s.platform.Title, err)
	}
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w; check the network, HTTPS_PROXY and --api-url", s.platform.Title, err)
	}
	s.bot.Name = cmp.Or(s.bot.Name, "the bot")
	return nil
}

// layOut returns the worker's entries for the configuration, and by path the secrets that go into files.
func (s *setup) layOut(values []*value) (env, files map[string]string) {
	env, files = map[string]string{}, map[string]string{}
	for _, v := range values {
		if !v.Secret {
			env[v.Name] = v.text
		} else if v.text != "" && !v.inFile {
			path := s.state.Path("secrets", s.platform.File(v.Setting))
			env[v.Name], env[v.Name+"_FILE"], files[path] = "", path, v.text
		}
	}
	return env, files
}

// storeSecret reports whether the file changed.
func storeSecret(path, secret string) (changed bool, err error) {
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if old, _ := settings.ReadSecret(path); old == secret {
		return false, nil
	}
	if err := atomicfile.Write(path, []byte(secret+"\n")); err != nil {
		return false, fmt.Errorf("store the credential: %w", err)
	}
	return true, nil
}
