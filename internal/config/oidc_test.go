package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOIDCHasDefaultsAndKeepsItsIssuerAsWritten(t *testing.T) {
	parsed, err := Parse([]byte("\ufeffgroups:\r\n  /Eng/Site Reliability: []\r\noidc:\r\n  issuer: https://ID.example.com/\r\n  client_id: 12345\r\n"))
	require.NoError(t, err)
	assert.Equal(t, &OIDC{Issuer: "https://ID.example.com/", ClientID: "12345", Name: "ID.example.com", SignInFor: Duration(24 * time.Hour)}, parsed.OIDC)
	assert.Contains(t, parsed.Groups, "/eng/site reliability")
	assert.False(t, parsed.GroupsAreOpen(), "without a claim, the file lists everybody")
}

func TestUnsafeSignInSettingsAndAmbiguousAddressesAreRefused(t *testing.T) {
	const groups = "groups: {sre: [ana]}\n"
	for text, want := range map[string]string{
		groups + "oidc: {issuer: 'http://id.example.com', client_id: a}":                                          "line 2: oidc.issuer",
		groups + "oidc: {issuer: 'https://id.example.com/.well-known/openid-configuration', client_id: a}":        "oidc.issuer",
		groups + "oidc: {issuer: 'https://id.example.com'}":                                                       "oidc.client_id",
		groups + "oidc: {issuer: 'https://id.example.com', client_id: a, sign_in_for: 31d}":                       "at most 30d",
		groups + "oidc: {issuer: 'https://id.example.com', client_id: a, client_secret: hunter2}":                 `no setting "client_secret"`,
		"oidc: {issuer: 'https://id.example.com', client_id: a}":                                                  "only members of a group",
		"reviewers: {ana: {email: ana}}":                                                                          "not an e-mail address",
		"reviewers: {ana: {email: a@example.com}, ben: {email: A@example.com}}":                                   "already belongs to ana",
		"reviewers: {ana: {email: a@example.com}}\ngroups: {sre: [ana, A@example.com]}":                           "write ana wherever",
		"reviewers: {ana: {email: a@example.com}}\nroutes: [{escalate: [{after: 1m, reviewers: A@example.com}]}]": "write ana wherever",
		"reviewers: {ana@example.com: {}, Ana@Example.com: {}}":                                                   "listed twice",
	} {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestOnlyThoseWhoCannotSignInAreSaidToNeedAnInvite(t *testing.T) {
	parsed, err := Parse([]byte(`{oidc: {issuer: "https://id.example.com", client_id: a}, reviewers: {ana: {email: a@example.com}},
  groups: {sre: [ana, ben@example.com, cy]}, routes: [{reviewers: "@sre"}]}`))
	require.NoError(t, err)
	warnings := parsed.Warnings(Known{})
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, "names cy")
}

func TestAVoterWhoCouldSignInAsASecondPersonIsNamed(t *testing.T) {
	parsed, err := Parse([]byte(`{oidc: {issuer: "https://id.example.com", client_id: a, groups_claim: groups}, reviewers: {ana: {email: a@example.com}},
  groups: {sre: [ana, ben@example.com, cy]}, routes: [{match: {kinds: exec}, reviewers: "@sre", approvals: 2}, {reviewers: "@sre"}]}`))
	require.NoError(t, err)
	warnings := parsed.Warnings(Known{Reviewers: []string{"cy"}})
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, "cy has no address")
}
