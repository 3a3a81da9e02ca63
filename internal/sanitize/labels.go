package sanitize

import "strings"

// label is a name that stands apart from its value, as in `name: TOKEN` on one line and `value: …` on the next.
type label struct {
	secrecy secrecy
	end     int // how far it reaches
}

func (sc *scanner) noteLabel(field, text string, at int) {
	const reach = 300
	level := labelSecrecy(text)
	if level >= hinted || (field != "type" && field != "id") { // those two may stand between a name and its value
		sc.label = label{level, at + reach}
	}
}

// isLabelField lists the fields that say what a neighbouring value is: {"name": "TOKEN", "value": "…"}.
func isLabelField(name string) bool {
	switch strings.ToLower(name) {
	case "name", "key", "parameterkey", "optionname", "variable", "var", "field", "label", "selector", "element", "locator", "placeholder", "header", "id", "type":
		return true
	}
	return false
}

func isValueField(name string) bool {
	switch strings.ToLower(name) {
	case "value", "val", "parametervalue", "default", "defaultvalue", "text", "string", "data":
		return true
	}
	return false
}

// isUnlabelledSecret reports a "value" that is taken for a secret though nothing says what it is.
func isUnlabelledSecret(value string) bool {
	return looksLikeKey(value) || (len(value) >= 12 && all(value, isTokenByte) && isJumble(value) && !isPrefixedID(value) && !isEncodedText(value))
}

// labelSecrecy is secrecyOf for a label, which may also be a selector or a few words: input[type=password].
func labelSecrecy(label string) secrecy {
	if !all(label, isTokenByte) && strings.ContainsAny(label, " #[") && mentionsPassword(label) {
		return certain
	}
	if level := secrecyOf(label); level != public || !strings.EqualFold(label, "sid") {
		return level
	}
	return hinted
}
