package sanitize

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNearlyAllGeneratedValuesLookRandom(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 1))
	for kind, mostMissed := range map[string]int{"{pw}": 100, "{rand}": 2, "{b64}": 2, "{hex}": 2} {
		missed := 0
		for range 5000 {
			if !looksRandom(madeUp(kind, chance)) {
				missed++
			}
		}
		t.Logf("%s: %d of 5000 missed", kind, missed)
		assert.LessOrEqual(t, missed, mostMissed, kind)
	}
}

func TestNamesDoNotLookRandom(t *testing.T) {
	for name := range strings.FieldsSeq(`getUserById XMLHttpRequest OAuth2Client Base64Encoder sha256WithRSAEncryption prod-eu-west-1 k8s-v2-a1
		AmazonS3FullAccess Ec2InstanceRole X509Certificate payments20260115 Standard_D2s_v3 ap-southeast-2 MyApp2024Backup text/html
		AES/GCM/NoPadding HmacSHA256 iPhone15Pro release-2026.01.3 application/json ACTIONS_STEP_DEBUG Auth2Factor PostgreSQL16 kubeadmin`) {
		assert.False(t, looksRandom(name), "%s has %.2f", name, readability(name))
	}
}
