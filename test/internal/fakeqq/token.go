package fakeqq

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// BotName is the bot's display name.
const BotName = "审批助手"

const (
	tokenLife = 2 * time.Hour
	// A new token is issued only in the last minute of the old one.
	tokenOverlap = time.Minute
)

// RevokeTokens makes every access token issued so far invalid.
func (s *Server) RevokeTokens() {
	defer s.change()()
	clear(s.tokens)
}

// issueToken reports failures as QQ does: with status 200.
func (s *Server) issueToken(_ *http.Request, body []byte) response {
	var request struct {
		AppID  string `json:"appId"`
		Secret string `json:"clientSecret"`
	}
	switch err := json.Unmarshal(body, &request); {
	case err != nil || request.AppID == "":
		return ok(object{"code": 100007, "message": "appid invalid"})
	case request.AppID != AppID:
		return ok(object{"code": 10004, "message": "机器人不存在"})
	case request.Secret != Secret:
		return ok(object{"code": 100016, "message": "invalid appid or secret"})
	}
	now := s.now()
	if s.tokens[s.token].Sub(now) <= tokenOverlap {
		s.token = s.newID("fake-access-token-")
		s.tokens[s.token] = now.Add(tokenLife)
	}
	remaining := int(s.tokens[s.token].Sub(now).Seconds())
	return ok(object{"access_token": s.token, "expires_in": strconv.Itoa(remaining)})
}

func (s *Server) authorized(credential string) bool {
	token, found := strings.CutPrefix(credential, "QQBot ")
	return found && s.tokens[token].After(s.now())
}

func unauthorized() response {
	r := failure(http.StatusUnauthorized, 40011027, "AccessToken无效或过期")
	r.body["code"] = 11244
	return r
}

func addressRefused() response {
	r := failure(http.StatusUnauthorized, 40023002, "接口访问源IP不在白名单")
	r.body["code"] = 11298
	return r
}

func (s *Server) profile(*http.Request, []byte) response { return ok(botUser()) }

func botUser() object { return object{"id": "61", "username": BotName, "bot": true} }
