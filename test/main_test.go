// Package test_test drives the whole program as its users do. Only the model is fake.
package test_test

import (
	"testing"

	"github.com/host/host/internal/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }
