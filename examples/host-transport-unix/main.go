// Command host-transport-unix is a transport plugin. It connects an entry such
// as {"transport": "unix", "path": "/run/my.sock"} to a server that speaks
// newline-delimited JSON-RPC on a Unix socket.
package main

import (
	"context"
	"errors"
	"net"
	"path/filepath"

	"github.com/host/host/proto/plugin"
)

func main() { plugin.ServeTransport(connect) }

func connect(ctx context.Context, link *plugin.Link) error {
	var entry struct {
		Path string `json:"path"`
	}
	if err := link.Decode(&entry); err != nil {
		return err
	}
	if entry.Path == "" {
		return plugin.BadEntry(errors.New(`the entry needs a "path" to a socket`))
	}
	if !filepath.IsAbs(entry.Path) {
		entry.Path = filepath.Join(link.Dir, entry.Path)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", entry.Path)
	if err != nil {
		return err
	}
	return link.Pipe(conn)
}
