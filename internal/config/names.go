package config

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNameLength = 64

// ReviewerName returns a reviewer's name in the form in which it is compared.
func ReviewerName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	foreign := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.Nd, unicode.Mc, unicode.Mn) && !strings.ContainsRune("._-", r)
	}
	if name == "" || utf8.RuneCountInString(name) > maxNameLength || strings.ContainsFunc(name, foreign) {
		return "", fmt.Errorf("%.70q is not a reviewer's name; use 1 to %d letters, digits, dots, dashes and underscores", name, maxNameLength)
	}
	return name, nil
}

// CheckName refuses a token's name or an agent id that is not 1 to 64 of a-z 0-9 . _ -
func CheckName(name string) error {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
	}
	if name == "" || len(name) > maxNameLength || strings.ContainsFunc(name, foreign) {
		return fmt.Errorf("%.70q is not a name; use 1 to %d of a-z 0-9 . _ -", name, maxNameLength)
	}
	return nil
}

// CheckChannelName refuses anything but "<platform>" and "<platform>/<account>".
func CheckChannelName(name string) error {
	platform, account := SplitChannel(name)
	if CheckName(platform) != nil || CheckName(account) != nil {
		return fmt.Errorf("%.70q is not a channel's name; write it in lower case, like telegram or telegram/ops", name)
	}
	if name == platform+"/default" {
		return fmt.Errorf("write %s as %s", name, platform)
	}
	return nil
}
