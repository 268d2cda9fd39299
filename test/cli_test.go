package test_test

import (
	"slices"
	"strings"
	"testing"

	ht "github.com/host/host/internal/hosttest"
)

// section returns the lines under a heading of a command's help.
func section(help, heading string) []string {
	_, body, _ := strings.Cut(help, "\n"+heading+":\n")
	body, _, _ = strings.Cut(body, "\n\n")
	return slices.Collect(strings.Lines(body))
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	t.Parallel()
	u := ht.NewUser(t)
	commands := []string{"host"}
	for i := 0; i < len(commands); i++ {
		help := u.Must(append(strings.Fields(commands[i])[1:], "--help")...).Stdout
		if !strings.Contains(strings.Join(section(help, "Examples"), ""), commands[i]) {
			t.Errorf("%s has no example of its use", commands[i])
		}
		for _, line := range section(help, "Available Commands") {
			// These two are cobra's, and explain themselves in prose.
			if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
				commands = append(commands, commands[i]+" "+name)
			}
		}
	}
	if !slices.Contains(commands, "host mcp call") {
		t.Errorf("found only %q", commands)
	}
}

func TestShellCompletionGivesServerNames(t *testing.T) {
	t.Parallel()
	u := ht.NewUser(t)
	u.Servers(ht.Object{"files": ht.Mock("-events", "events"), "github": ht.Mock()})
	u.Write(".mcp.json", ht.Object{"mcpServers": ht.Object{"untrusted": ht.Mock()}})
	for _, command := range []string{"tools", "call", "logs", "remove", "enable", "disable", "login", "logout"} {
		// This is how each shell's script asks. The last line tells it to offer no files.
		if got := u.Must("__complete", "mcp", command, "").Stdout; got != "files\ngithub\n:4\n" {
			t.Errorf("host mcp %s completes to %q", command, got)
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		ht.Contains(t, u.Must("completion", shell).Stdout, "__complete")
	}
	if u.Read("events") != "" {
		t.Error("completion started a server")
	}
}
