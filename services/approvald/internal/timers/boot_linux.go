package timers

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// sinceBoot names this boot of the machine, and says how long ago it was.
func sinceBoot() (string, time.Duration) {
	var uptime unix.Timespec
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return "", 0
	}
	return strings.TrimSpace(string(id)), time.Duration(uptime.Nano())
}
