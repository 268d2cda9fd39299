//go:build interop

// Package interop_test runs host against servers, clients and proxies that we
// did not write. `make interop` installs them.
package interop_test

import (
	"testing"

	"github.com/host/host/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }
