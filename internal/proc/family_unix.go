//go:build unix

package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// watchdogScript keeps a list of process groups, and ends them when its input
// does, which happens however this process dies. Pdeathsig cannot do this job:
// it reaches only the direct child, and fires when the forking thread ends.
const watchdogScript = `groups=' '
while read -r change id; do
	case $change in
	+) groups="$groups-$id " ;;
	-) groups="${groups%% -$id *} ${groups#* -$id }" ;;
	esac
done
[ "$groups" = ' ' ] && exit
kill -s TERM -- $groups
sleep 2
kill -s KILL -- $groups`

// family is global because what it mirrors is: a process has one set of children.
var family = groups{leaderRuns: map[int]bool{}}

// groups are the process groups that we started and that may still have members.
// A group is signalled only while it is listed, since its id is then reused.
type groups struct {
	forking sync.RWMutex // Held by starts, so that no sweep mistakes a new child for an orphan.

	mu         sync.Mutex
	leaderRuns map[int]bool
	watchdog   *exec.Cmd
	orders     io.WriteCloser
}

func (g *groups) start(cmd *exec.Cmd) error {
	g.forking.RLock()
	defer g.forking.RUnlock()
	if err := cmd.Start(); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leaderRuns[cmd.Process.Pid] = true
	if g.order('+', cmd.Process.Pid); g.watchdog == nil {
		g.startWatchdog()
	}
	return nil
}

// startWatchdog may fail, as on a system with no shell. It is a last resort,
// for when the host and a plugin are killed at once, so children still run.
func (g *groups) startWatchdog() {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript)
	cmd.Env, cmd.Dir = []string{"PATH=" + os.Getenv("PATH")}, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	orders, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	g.watchdog, g.orders = cmd, orders
	for id := range g.leaderRuns {
		g.order('+', id)
	}
}

func (g *groups) order(change rune, id int) {
	if g.watchdog == nil {
		return
	}
	if _, err := fmt.Fprintf(g.orders, "%c %d\n", change, id); err != nil {
		g.dismissWatchdog() // Someone killed it. The next start hires another.
	}
}

func (g *groups) dismissWatchdog() {
	if g.watchdog != nil {
		_ = g.watchdog.Process.Kill()
		_ = g.watchdog.Wait()
		g.watchdog = nil
	}
}

func (g *groups) leaderExited(id int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leaderRuns[id] = false
	g.forgetEmpty()
}

func (g *groups) forgetEmpty() {
	for id, runs := range g.leaderRuns {
		if runs {
			continue
		}
		for reaped := 1; reaped > 0; { // A zombie counts as a member.
			reaped, _ = unix.Wait4(-id, nil, unix.WNOHANG, nil)
		}
		if unix.Kill(-id, 0) != nil {
			delete(g.leaderRuns, id)
			g.order('-', id)
		}
	}
}

func (g *groups) gone(id int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.forgetEmpty()
	_, listed := g.leaderRuns[id]
	return !listed
}

func (g *groups) signal(id int, sig syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, listed := g.leaderRuns[id]; listed {
		_ = unix.Kill(-id, sig) // It may have just emptied.
	}
}

// StopAll kills every tree that this process started. Call it just before exit.
func StopAll() {
	family.mu.Lock()
	defer family.mu.Unlock()
	for id := range family.leaderRuns {
		_ = unix.Kill(-id, unix.SIGKILL)
	}
	family.dismissWatchdog()
}
