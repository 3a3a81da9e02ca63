package chattext

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAgreementIsToldFromAReasonToDeny(t *testing.T) {
	for reply := range strings.SplitSeq(`yes|Yes!|YES.|y|yesss|yep|ok|Okay, go ahead|ＯＫ|ok thanks|sure thing|LGTM|looks fine|looks good to me|`+
		`that's fine|go|go ahead|do it|please do|ship it|approved|allow|allow-once|allow always|/allow|/yes|I approve|+1|👍|👍🏽|✔️|ok 👍|`+
		`no problem|yes, no problem|why not|yes you can deploy the shop|fine by me|good, thanks Ben|`+
		`好|好的|好的。|是的|可以|可以的，谢谢|行|嗯嗯|同意|我同意|批准|允许|/允许|通过|没问题|执行吧|继续|OK的|好，去部署吧|不错|確認`, "|") {
		assert.True(t, Agrees(reply), reply)
	}
	for reply := range strings.SplitSeq(`|no|nope|not ok|don't|do not run it|-1|👎|stop|go away|run it on staging|yes, but not in production|`+
		`ok if you back it up first|yesterday's dump is missing|okta is down|good idea, wrong table|allow list is stale|use an upsert|`+
		`what does this do?|please|/tmp/x is safer|不|不行|不可以|不同意|不允许|拒绝|别执行|好像不对|行数太多|可以，但是先备份|对象错了|可能有风险`, "|") {
		assert.False(t, Agrees(reply), reply)
	}
}
