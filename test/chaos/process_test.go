//go:build linux

package chaos_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A process is one below the test's own. Since the host adopts orphans, that is
// all that the test has caused to start, and nothing else.
type process struct {
	pid     int
	command string // Empty for a zombie.
}

func descendants() []process {
	found := []process{{pid: os.Getpid()}}
	for i := 0; i < len(found); i++ {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", found[i].pid))
		for _, list := range lists {
			pids, _ := os.ReadFile(list)
			for field := range strings.FieldsSeq(string(pids)) {
				pid, _ := strconv.Atoi(field)
				command, _ := os.ReadFile("/proc/" + field + "/cmdline")
				found = append(found, process{pid, strings.ReplaceAll(string(command), "\x00", " ")})
			}
		}
	}
	return found[1:]
}

// victims returns the plugins and servers.
func victims() []process {
	return slices.DeleteFunc(descendants(), func(p process) bool {
		return !strings.Contains(p.command, " __") && !strings.HasPrefix(p.command, "mockmcp")
	})
}

// signal returns a handle that stays with the process even if its id is reused.
func (p process) signal(sig syscall.Signal) *os.Process {
	handle, _ := os.FindProcess(p.pid)
	_ = handle.Signal(sig) // It may have just ended.
	return handle
}

// babble writes junk to the process's standard output (1) or error (2).
func (p process) babble(fd int) {
	out, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/%d", p.pid, fd), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer out.Close()
	_ = out.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
	for line, n := strings.Repeat("junk ", 200)+"\n", 0; n < floodLines && err == nil; n++ {
		_, err = out.WriteString(line)
	}
}

// descriptors lists what this process has open.
func descriptors() (targets []string) {
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		// The runtime opens its poller when it first needs it.
		if target, err := os.Readlink(link); err == nil && !strings.HasPrefix(target, "anon_inode:[event") {
			targets = append(targets, target)
		}
	}
	return targets
}
