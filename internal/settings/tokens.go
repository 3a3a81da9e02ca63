package settings

import (
	"cmp"
	"os"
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
func (s State) TokenFileInUse(name string) string {
	return cmp.Or(os.Getenv(TokenVariable(name)+"_FILE"), s.ClientTokenFile(name))
}

// Token returns the token of this name that an approvald with this process's settings accepts.
func (s State) Token(name string) (string, error) {
	if variable := TokenVariable(name); os.Getenv(variable) != "" && !strings.HasPrefix(name, ChannelTokenName("")) {
		return Secret(variable)
	}
	return ReadSecret(s.TokenFileInUse(name))
}
