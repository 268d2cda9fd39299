//go:build !linux

package proc

import "time"

func awaitExit(int) {}

func withTimerSlack(_ time.Duration, start func() error) error { return start() }
