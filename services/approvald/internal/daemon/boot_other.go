//go:build !linux

package daemon

import "time"

func sinceBoot() (string, time.Duration) { return "", 0 }
