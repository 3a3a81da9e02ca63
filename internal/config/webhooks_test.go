package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAWebhookLeavesTheMachineUnencryptedOnlyIfToldTo(t *testing.T) {
	_, err := Parse([]byte("webhooks:\n  - {url: 'http://siem.example/private', secret_file: /s}\n"))
	assert.EqualError(t, err, "line 2: this url would carry requests over the network unencrypted; use https, or add allow_plaintext: true")
	_, err = Parse([]byte("webhooks:\n  - {url: 'http://siem.example/private', secret_file: /s, allow_plaintext: true}\n"))
	assert.NoError(t, err)
}
