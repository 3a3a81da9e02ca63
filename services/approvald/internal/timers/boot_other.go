//go:build !linux

package timers

import "time"

func sinceBoot() (string, time.Duration) { return "", 0 }
