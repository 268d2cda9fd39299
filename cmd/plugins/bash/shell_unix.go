//go:build unix

package bash

import (
	"errors"
	"os/exec"
	"sync"
)

// findShell settles for no other shell, because the gate read the command as
// bash would, and sh reads some commands differently.
var findShell = sync.OnceValues(func() (string, error) {
	for _, name := range []string{"bash", "/bin/bash"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("bash is not on PATH; install it and restart host")
})
