package sanitize

import (
	"strings"

	"github.com/approvald/approvald/internal/programs"
)

// secretsOfForm returns the secret part of a value.
func secretsOfForm(form programs.Form, value string) []region {
	from := func(start int, ok bool) []region {
		if !ok || !worthMasking(value[start:]) {
			return nil
		}
		return []region{{start, len(value)}}
	}
	after := func(separators string) int { return strings.IndexAny(value, separators) + 1 }
	switch form {
	case programs.Word:
		return from(0, isOneWord(value))
	case programs.Random:
		return from(0, looksLikePassword(value) && !isEncodedText(value))
	case programs.Pair:
		return from(after("="), after("=") > 0 && !strings.HasPrefix(value[after("="):], "@"))
	case programs.RandomPair:
		return from(after("="), after("=") > 0 && secrecyOf(value[:after("=")]) != public && looksLikePassword(value[after("="):]))
	case programs.Setting:
		name, _, found := strings.Cut(value, "=")
		return from(after("="), found && isSecretSetting(visible(name), value[after("="):]))
	case programs.Login:
		if user, password, _ := strings.Cut(value, ":"); len(password) <= 1 && len(user) >= 16 && looksRandom(user) { // a key in the user's place
			return []region{{0, len(user)}}
		}
		return from(after(":,"), after(":,") > 0 && !strings.Contains(value, "://"))
	case programs.SambaLogin:
		return from(after("%"), after("%") > 0)
	case programs.SlashLogin:
		start := after("/")
		value, _, _ = strings.Cut(value, "@")
		return from(start, start > 1 && start <= len(value))
	case programs.PassSource:
		return from(len("pass:"), strings.HasPrefix(value, "pass:"))
	case programs.RedisRule:
		return from(1, strings.HasPrefix(value, ">"))
	case programs.Cookies:
		secrets, _ := cookies(value, 0)
		return secrets
	default:
		return from(0, true)
	}
}
