package slackbot

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/approvald/approvald/sdk/channel"
)

const (
	envAPIURL     = "APPROVALD_SLACK_API_URL"
	envTeams      = "APPROVALD_SLACK_TEAMS"
	defaultAPIURL = "https://slack.com/api"
)

// credential is one of the app's two tokens.
type credential struct{ title, variable, prefix, where string }

var (
	botToken = credential{"bot token", "APPROVALD_SLACK_BOT_TOKEN", "xoxb-", "Install App"}
	appToken = credential{"app token", "APPROVALD_SLACK_APP_TOKEN", "xapp-", "Basic Information, App-Level Tokens"}
)

var described = []channel.Setting{
	botToken.setting(),
	appToken.setting(),
	{Name: envTeams, Help: "other workspaces of your Enterprise Grid whose people may answer, as T0123,T0456"},
	{Name: envAPIURL, Help: "the Web API (default " + defaultAPIURL + ")"},
}

var (
	tokenShape = regexp.MustCompile(`^[A-Za-z0-9-]+$`)
	teamID     = regexp.MustCompile(`^T[A-Z0-9]+$`)
)

type settings struct {
	botToken, appToken, apiURL string
	teams                      []string
}

// readSettings never repeats a value in an error, since a token may have been put in the wrong variable.
func readSettings(env *channel.Env) (s settings, err error) {
	if s.botToken, err = botToken.read(env); err != nil {
		return s, err
	}
	if s.appToken, err = appToken.read(env); err != nil {
		return s, err
	}
	s.apiURL = strings.TrimRight(env.Setting(envAPIURL, defaultAPIURL), "/")
	if api, err := url.Parse(s.apiURL); err != nil || api.Host == "" || (api.Scheme != "http" && api.Scheme != "https") {
		return s, fmt.Errorf("%s is not a URL: write it like %s", envAPIURL, defaultAPIURL)
	}
	s.teams = strings.Fields(strings.ToUpper(strings.ReplaceAll(env.Setting(envTeams, ""), ",", " ")))
	for _, team := range s.teams {
		if !teamID.MatchString(team) {
			return s, fmt.Errorf("%s is not a list of workspace ids: write it like T0123,T0456", envTeams)
		}
	}
	return s, nil
}

func (c credential) setting() channel.Setting {
	return channel.Setting{
		Name: c.variable, Title: c.title, Help: fmt.Sprintf("the %s (%s…), under %s", c.title, c.prefix, c.where), Secret: true, Required: true,
	}
}

func (c credential) read(env *channel.Env) (string, error) {
	token, err := env.Secret(c.variable)
	if err == nil && (!strings.HasPrefix(token, c.prefix) || !tokenShape.MatchString(token)) {
		err = c.wrong("it must be one word that begins with " + c.prefix)
	}
	return token, err
}

func (c credential) wrong(why string) error {
	return fmt.Errorf("the %s is wrong (%s): copy it from %s at https://api.slack.com/apps, and put it in %s", c.title, why, c.where, c.variable)
}
