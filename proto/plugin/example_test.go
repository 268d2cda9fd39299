package plugin_test

import (
	"context"
	"net"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/host/host/proto/plugin"
)

// This is the main function of host-transport-tcp, which serves entries such as
// {"transport": "tcp", "address": "127.0.0.1:7000"}.
func ExampleLink_Pipe() {
	plugin.ServeTransport(func(ctx context.Context, link *plugin.Link) error {
		var entry struct{ Address string }
		if err := link.Decode(&entry); err != nil {
			return err
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", entry.Address)
		if err != nil {
			return err
		}
		return link.Pipe(conn)
	})
}

// This plugin wraps a go-sdk transport, whose other end is a server in the
// plugin's own process.
func ExampleLink_Bridge() {
	plugin.ServeTransport(func(ctx context.Context, link *plugin.Link) error {
		server := mcp.NewServer(&mcp.Implementation{Name: link.Server}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "greet"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello"}}}, nil, nil
		})
		near, far := mcp.NewInMemoryTransports()
		if _, err := server.Connect(ctx, far, nil); err != nil {
			return err
		}
		return link.Bridge(ctx, near)
	})
}
