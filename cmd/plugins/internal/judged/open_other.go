//go:build !linux && !darwin

package judged

import "os"

func open(path string) (*os.File, error) { return openAndCheck(path) }
