package bot

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/qq"
)

func TestAPressWithNoResultYetIsAcknowledgedAsFailedWithinQQsThreeSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pressed := time.Now()
		assert.Equal(t, qq.AckFailed, awaitAck(make(chan channel.Result)))
		assert.Less(t, time.Since(pressed), 3*time.Second)
	})
}
