package config

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNameLength    = 64
	maxAddressLength = 254
	maxGroupLength   = 128
)

// An address is ASCII, since lower-casing turns some other letters into ASCII ones, and so one person into another.
var addressForm = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._%+'=-]*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$`)

// EmailAddress returns an address in the form in which it is compared.
func EmailAddress(address string) (string, error) {
	address = strings.TrimSpace(address)
	if len(address) > maxAddressLength || !addressForm.MatchString(address) {
		return "", fmt.Errorf("%.70q is not an e-mail address; write it like ana@example.com, in ASCII", address)
	}
	return strings.ToLower(address), nil
}

// GroupName returns a group's name, without the @, in the form in which it is compared.
// It takes what sign-in providers call their groups, such as "/eng/sre" or "Site Reliability".
func GroupName(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	foreign := func(r rune) bool { return !isNameRune(r) && !strings.ContainsRune("/:@ ", r) }
	if name == "" || name[0] == '@' || utf8.RuneCountInString(name) > maxGroupLength || strings.ContainsFunc(name, foreign) {
		return "", fmt.Errorf("%.70q is not a group's name; use 1 to %d letters, digits, spaces and . _ - / : and no @ in front", name, maxGroupLength)
	}
	return name, nil
}

func isNameRune(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nd, unicode.Mc, unicode.Mn) || strings.ContainsRune("._-", r)
}

// ReviewerName returns a person's name, which may be an e-mail address, in the form in which it is compared.
func ReviewerName(name string) (string, error) {
	if strings.Index(strings.TrimSpace(name), "@") > 0 {
		return EmailAddress(name)
	}
	name = strings.ToLower(strings.TrimSpace(name))
	foreign := func(r rune) bool { return !isNameRune(r) }
	if name == "" || utf8.RuneCountInString(name) > maxNameLength || strings.ContainsFunc(name, foreign) {
		return "", fmt.Errorf("%.70q is not a reviewer's name; use 1 to %d letters, digits, dots, dashes and underscores, or an e-mail address", name, maxNameLength)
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
