//go:build !linux && !darwin

package rewrite

import "os"

func copyAttributes(*os.File, string) {}
