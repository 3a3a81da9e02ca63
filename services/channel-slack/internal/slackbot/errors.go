package slackbot

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/approvald/approvald/sdk/channel"
)

// unstatedWait is the pause after a rate limit that names none.
const unstatedWait = 30 * time.Second

var errNotSlack = errors.New("the reply is not from Slack's Web API: if this lasts, check " + envAPIURL + " and any proxy on the way")

var badTokenCodes = []string{"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type"}

// remedies says what the operator can do about each refusal of a chat.
var remedies = map[string]string{
	"channel_not_found":       "send " + slashCommand + " id there and compare it with the configuration; a private channel also needs /invite @approvald",
	"not_in_channel":          "send /invite @approvald in that channel",
	"is_archived":             "unarchive the channel, or take it out of the configuration",
	"user_not_found":          "have the reviewer send " + slashCommand + " id, and compare it with the configuration",
	"user_disabled":           "remove this account from the reviewer",
	"messages_tab_disabled":   "turn on the Messages tab under the app's App Home",
	"restricted_action":       "ask a workspace admin to let the app post there",
	"ekm_access_denied":       "ask a workspace admin to lift the suspension of that chat",
	"team_access_not_granted": "ask an organization admin to add the app to that workspace",
}

// codeOf returns Slack's name for an error, or "" if the error is not Slack's.
func codeOf(err error) string {
	refusal, _ := errors.AsType[slack.SlackErrorResponse](err)
	return refusal.Err
}

// refusesContent is true if Slack might take a smaller or plainer message.
func refusesContent(err error) bool {
	code := codeOf(err)
	return slices.Contains([]string{"invalid_blocks", "invalid_blocks_format", "msg_too_long", "msg_blocks_too_long", "no_text"}, code) ||
		strings.HasPrefix(code, "slack_connect_")
}

// explain turns an error of a call made with a token into one that tells the runtime, and the operator, what to do.
func explain(err error, token credential) error {
	code := codeOf(err)
	limited, _ := errors.AsType[*slack.RateLimitedError](err)
	status, _ := errors.AsType[slack.StatusCodeError](err)
	switch {
	case limited != nil:
		return channel.RetryAfter(max(limited.RetryAfter, time.Second), err)
	case status.Code == http.StatusTooManyRequests, code == "ratelimited", code == "rate_limited":
		return channel.RetryAfter(unstatedWait, err)
	case status.Code == http.StatusNotFound, code == "unknown_method":
		return errNotSlack
	case slices.Contains(badTokenCodes, code):
		return channel.Misconfigured(token.wrong("Slack says " + code))
	case code == "missing_scope":
		refusal, _ := errors.AsType[slack.SlackErrorResponse](err)
		return channel.Misconfigured(fmt.Errorf("the %s in %s lacks %s: add that, and then reinstall the app or make a new app token (%w)",
			token.title, token.variable, cmp.Or(refusal.Needed, "a scope"), err))
	case refusesContent(err):
		return channel.Permanent(err)
	case strings.HasPrefix(code, "restricted_action"):
		code = "restricted_action"
	}
	if remedy, known := remedies[code]; known {
		return channel.Permanent(fmt.Errorf("%w: %s", err, remedy))
	}
	return withoutURL(err)
}

// withoutURL keeps only the host of a failed request. Whoever has a response or upload URL can post as the app.
func withoutURL(err error) error {
	failed, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	if target, unparsed := url.Parse(failed.URL); unparsed == nil {
		return fmt.Errorf("call %s: %w", target.Host, failed.Err)
	}
	return failed.Err
}
