package programs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSecretPlaces(t *testing.T) {
	for command, want := range map[string][]string{
		"curl -sSu a:b -ba=b --user=c:d host":            {"a:b", "c:d", "a=b"},
		"curl -H -u host":                                nil,
		"mysql -upaul -px db":                            {"x"},
		"mysql -p db":                                    nil,
		"docker --context far login -p x":                {"x"},
		"docker run login -p 80":                         nil,
		"htpasswd -cb file ana x":                        {"x", "<"},
		"htpasswd -c file ana":                           {"<"},
		"npx --yes wrangler@4 secret put A":              {"<"},
		"vault kv put -mount=kv path a=1 b=2":            {"a=1", "b=2", "<"},
		"pulumi config set --stack prod name x --secret": {"x", "<"},
		"sshpass -p":                                     nil,
		"curl -= -":                                      nil,
	} {
		words := strings.Fields(command)
		var got []string
		for _, call := range Match(words[0], words[1:]) {
			for _, place := range call.SecretPlaces(words[1:]) {
				if place.Arg == Input {
					got = append(got, "<")
				} else {
					got = append(got, words[1+place.Arg][place.Start:])
				}
			}
		}
		assert.Equal(t, want, got, command)
	}
}

func TestEveryRowCanMatch(t *testing.T) {
	for name, rows := range byName() {
		assert.Equal(t, strings.ToLower(name), name)
		for _, row := range rows {
			options := row.Values + " " + row.Public
			for _, secret := range row.Secrets {
				options += " " + secret.Options
			}
			for option := range strings.FieldsSeq(options) {
				assert.False(t, isOperand(option), "%s lists %q as an option", name, option)
			}
		}
	}
}
