package settings

import (
	"cmp"
	"strings"
)

// BuiltInTokens are the names of the tokens that every approvald has.
var BuiltInTokens = []string{"admin", "agent", "edge", "gateway", "runtime"}

// TokenVariable returns the variable that replaces a generated token. With _FILE after it, it moves the token's
// file instead; a channel's token has only that form.
func TokenVariable(name string) string {
	return "APPROVALD_" + strings.ToUpper(strings.NewReplacer("-", "_", "/", "_", ".", "_").Replace(name)) + "_TOKEN"
}

// TokenFileInUse is ClientTokenFile, unless a variable moves the file.
func (s Shared) TokenFileInUse(state State, name string) string {
	return cmp.Or(s.Tokens[TokenVariable(name)+"_FILE"], state.ClientTokenFile(name))
}

// Token returns the token of this name that an approvald with these settings accepts.
func (s Shared) Token(state State, name string) (string, error) {
	variable := TokenVariable(name)
	if s.Tokens[variable] != "" && !strings.HasPrefix(name, ChannelTokenName("")) {
		return s.TokenIn(variable)
	}
	return ReadSecret(s.TokenFileInUse(state, name))
}

// TokenIn returns the token that a variable holds, or that its _FILE form points to. It is empty if neither is set.
func (s Shared) TokenIn(variable string) (string, error) {
	return SecretFrom(variable, s.Tokens[variable], s.Tokens[variable+"_FILE"])
}
