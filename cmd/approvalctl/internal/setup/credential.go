package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/atomicfile"
	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
)

// chooseChannel takes the flag, or else the one platform that there are signs of, or else asks.
func (s *setup) chooseChannel(configured *config.Config) error {
	var likely []string
	for _, name := range platformNames {
		setting := platforms[name].secretSetting
		if _, has := configured.Channels[name]; has || cli.Settings().Variable(setting)+cli.Settings().Variable(setting+"_FILE") != "" {
			likely = append(likely, name)
		}
	}
	var err error
	if s.channel == "" && s.prompter != nil {
		s.channel, err = s.prompter.line("Answer from telegram or qq?", append(likely, "telegram")[0], func(name string) bool {
			return platforms[strings.ToLower(name)].title != ""
		})
	} else if s.channel == "" && len(likely) == 1 {
		s.channel = likely[0]
	}
	s.channel = strings.ToLower(s.channel)
	s.platform = platforms[s.channel]
	if s.platform.title == "" && err == nil {
		return cli.Usagef("give --channel telegram or --channel qq")
	}
	return err
}

// workerSettings takes each setting from the flags, the environment or the file, in that order.
func (s *setup) workerSettings(stored map[string]string) map[string]string {
	flags := map[string]string{s.platform.apiSetting: s.apiURL, qqAppID: s.appID}
	if s.apiURL != "" && cli.Settings().Variable(qqTokenURL) == "" {
		flags[qqTokenURL] = strings.TrimRight(s.apiURL, "/") + qqTokenPath
	}
	env := map[string]string{}
	for _, name := range s.platform.settings {
		env[name] = cmp.Or(flags[name], cli.Settings().Variable(name), stored[name])
	}
	return env
}

// givenSecret returns a credential from the flag's file or the environment, or else the stored one, or else none.
func (s *setup) givenSecret(stored map[string]string) (secret string, inFile bool, err error) {
	setting := s.platform.secretSetting
	if s.secretFile != "" {
		secret, err = settings.ReadSecret(s.secretFile)
		if errors.Is(err, fs.ErrNotExist) {
			// The name is not repeated, in case it is the credential itself.
			err = cli.Usagef("--secret-file names no file; put the %s in a file, and give its path", s.platform.secretTitle)
		}
		return secret, false, err
	}
	if secret, err = settings.SecretFrom(setting, cli.Settings().Variable(setting), cli.Settings().Variable(setting+"_FILE")); secret != "" || err != nil {
		return secret, false, err
	}
	// A stored file that cannot be read is replaced, like a credential that is refused.
	secret, _ = settings.ReadSecret(stored[setting+"_FILE"])
	if secret != "" {
		return secret, true, nil
	}
	return stored[setting], false, nil
}

// findCredential returns a credential that the platform accepts. It is empty if the stored one does, and stays where it is.
func (s *setup) findCredential(ctx context.Context, env, stored map[string]string) (string, error) {
	secret, inFile, err := s.givenSecret(stored)
	if err != nil {
		return "", err
	}
	if secret == "" && s.prompter == nil {
		return "", cli.Usagef("no %s; give --secret-file FILE, or set %s", s.platform.secretTitle, s.platform.secretSetting)
	}
	for {
		if secret == "" {
			s.out.Linef("%s", s.platform.advice)
		}
		if s.channel == "qq" && s.prompter != nil && (secret == "" || env[qqAppID] == "") {
			if env[qqAppID], err = s.prompter.line("AppID", env[qqAppID], nil); err != nil {
				return "", err
			}
		}
		if secret == "" {
			if secret, err = s.prompter.secret("Paste the " + s.platform.secretTitle); err != nil {
				return "", err
			}
		}
		s.bot, err = s.platform.check(ctx, env, secret)
		if _, refused := errors.AsType[refusedError](err); !refused || s.prompter == nil {
			break
		}
		s.out.Line(cli.Red(err.Error()))
		secret, inFile = "", false
	}
	if inFile {
		secret = ""
	}
	return secret, err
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
