package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/sdk"
)

// Login is what `approvalctl login` keeps.
type Login struct {
	Person  string    `json:"person"`
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// LoginFile returns where this user's Login for the approvald that the environment names is, or would be.
func LoginFile() (string, error) {
	config, err := sdk.ConfigFromEnv("")
	if err != nil {
		return "", err
	}
	state, err := Settings().StateDir()
	return state.LoginFile(config.Addr), err
}

// ReadLogin returns nil if the user has not signed in.
func ReadLogin() (*Login, error) {
	path, err := LoginFile()
	if err != nil {
		return nil, nil //nolint:nilerr // Without a home there is no login, and connecting reports a bad address.
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	login := &Login{}
	if json.Unmarshal(text, login) != nil || login.Token == "" {
		return nil, fmt.Errorf("%s is damaged; delete it, and run `approvalctl login` again", path)
	}
	return login, nil
}

// TokenIsNamed reports whether the environment names a token, which then comes before any other.
func TokenIsNamed() bool {
	return Settings().Tokens["APPROVALD_TOKEN"]+Settings().Tokens["APPROVALD_TOKEN_FILE"] != ""
}

// AnswerGroup is the heading of the commands that act as the person who has signed in, even where the admin token is at hand.
const AnswerGroup = "Answer:"

// connectFor connects with the token that a command should use. A sign-in that has ended is an error,
// so that nobody answers as the admin by surprise.
func connectFor(cmd *cobra.Command) (*sdk.Client, error) {
	client, noAdmin := Admin()
	if TokenIsNamed() || noAdmin == nil && cmd.GroupID != AnswerGroup {
		return client, noAdmin
	}
	login, err := ReadLogin()
	if login == nil && err == nil {
		return client, noAdmin
	}
	if client != nil {
		client.Close()
	}
	if err != nil {
		return nil, err
	}
	if time.Now().After(login.Expires) {
		return nil, fmt.Errorf("the sign-in of %s has expired; run `approvalctl login`, or `approvalctl logout` to forget it", login.Person)
	}
	return WithToken(login.Token)
}

// WithToken connects with this token, or with none.
func WithToken(token string) (*sdk.Client, error) {
	config, err := sdk.ConfigFromEnv("")
	if err != nil {
		return nil, err
	}
	config.Token = token
	return dial(config)
}
