package sanitize

import (
	"strings"

	"github.com/approvald/approvald/internal/shell"
)

// place is what a value's surroundings say about it.
type place struct {
	name    string
	secrecy secrecy
	file    string // a file that its object names
	masked  []bool // for an item of an argument vector
}

func memberPlaces(object node, at place) []place {
	label, isSecretObject, isLogin := unknown, false, false
	for _, member := range object.children {
		name := strings.ToLower(member.name)
		switch {
		case member.kind == 't' && endsWith(name, "secret", "masked", "sensitive", "secured", "encrypted"):
			isSecretObject = true
		case member.kind != '"':
		case name == "kind" || name == "type":
			isSecretObject = isSecretObject || hasAnyPrefix(strings.ToLower(member.text), "secret", "securestring", "encrypted", "sensitive")
			if level := labelSecrecy(member.text); level >= hinted {
				label = max(label, level)
			}
		case isLabelField(name):
			label = max(label, labelSecrecy(member.text))
		case endsWith(name, "path", "file", "filename"):
			at.file = member.text
		case name == "user" || name == "username":
			isLogin = true
		}
		if secrecyOf(member.name) == public && mentionsSecret(member.name) { // beside a secret_name
			label = max(label, hinted)
		}
	}
	places := make([]place, len(object.children))
	for i, member := range object.children {
		level := secrecyOf(visible(member.name))
		switch {
		case member.name == "stringData", member.name == "pass" && isLogin, isValueField(member.name) && isSecretObject:
			level = certain
		case at.secrecy == certain && (at.name == "data" || at.name == "stringData"):
			level = certain
		case at.secrecy == unknown && isOrdinaryID("", member.name, member.text):
			level = public
		case isValueField(member.name):
			level = max(label, at.secrecy)
		case level == unknown && at.secrecy >= hinted, member.name == "pass",
			level == unknown && at.name == "data" && at.file != "" && isBarePassword(member.text): // written to a path in a store
			level = hinted
		}
		places[i] = place{name: member.name, secrecy: level, file: at.file}
	}
	return places
}

// itemPlaces reads a list of strings as the arguments of a command.
func itemPlaces(list node, at place) []place {
	argv, size := []string{"program"}, 0
	for _, item := range list.children {
		argv, size = append(argv, item.text), size+len(item.text)
	}
	skipped := len(argv[0])
	if isCommandField(at.name) || at.name == "argv" {
		argv, skipped = argv[1:], 0
	}
	masked := maskWords(shell.AnalyzeArgv(argv), skipped+size)
	places := make([]place, len(list.children))
	for i, item := range list.children {
		places[i] = place{secrecy: min(at.secrecy, hinted), file: at.file, masked: []bool{}}
		if masked != nil {
			places[i].masked = masked[skipped : skipped+len(item.text)]
		}
		skipped += len(item.text)
	}
	return places
}

func isCommandField(name string) bool { return name == "command" || name == "cmd" }

func secretsInArgument(value string, at place) []region {
	name := strings.ToLower(at.name)
	switch {
	case isCommandField(name):
		return runsOf(maskWords(shell.Analyze(value).Data, len(value)))
	case endsWith(name, "token") && len(value) <= 5 && all(value, isUpper): // a currency, such as USDC
		return nil
	case endsWith(name, "authorization", "cookie", "cookies"):
		header := "Authorization: "
		if !strings.HasSuffix(name, "authorization") {
			header = "Cookie: "
		}
		if secrets := findSecrets(header+value, reading{}); len(secrets) > 0 && secrets[0].start >= len(header) {
			return shifted(secrets, -len(header))
		}
	}
	isKey := at.secrecy == unknown && ((isValueField(name) && isUnlabelledSecret(value)) || (name != "" && !has(at.name, isLower) && looksLikeKey(value)))
	if isKey || (isSecretUnder(at.secrecy, value) && !isCaption(value) && !strings.Contains(strings.TrimSpace(value), "\n")) {
		if length := maskable(value); length > 0 {
			return []region{{0, length}}
		}
	}
	if at.masked != nil {
		return runsOf(at.masked)
	}
	how := reading{commands: true}
	if at.file != "" && at.file != value {
		how = how.of(at.file)
	}
	return findSecrets(value, how)
}
