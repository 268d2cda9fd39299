//go:build linux

package chaos_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const webMarker = "__web"

// startWeb keeps an HTTP server running, in a process that may be killed, until
// the test ends. The test holds the port, so that nothing else can take it.
func startWeb(t *testing.T, ledger string) (origin string) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	socket, err := listener.File()
	must(t, err)
	var running sync.WaitGroup
	running.Go(func() {
		defer socket.Close()
		for t.Context().Err() == nil {
			cmd := exec.CommandContext(t.Context(), "/proc/self/exe", webMarker, ledger)
			cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{socket}, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
			_ = cmd.Run()
		}
	})
	t.Cleanup(running.Wait)
	return "http://" + listener.Addr().String()
}

// serveWeb offers two tools over each HTTP transport. The tool echo records its
// text in the ledger, and raw floods its caller.
func serveWeb(ledger string) {
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		log.Fatal(err)
	}
	record, err := os.OpenFile(ledger, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	server, schema := mcp.NewServer(&mcp.Implementation{Name: "web", Version: "1"}, nil), map[string]any{"type": "object"}
	server.AddTool(&mcp.Tool{Name: "echo", InputSchema: schema}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text := gjson.GetBytes(r.Params.Arguments, "text").Str
		fmt.Fprintln(record, text)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	})
	server.AddTool(&mcp.Tool{Name: "raw", InputSchema: schema}, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		progress := &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Message: strings.Repeat("x", 1000)}
		for range floodLines {
			if err := r.Session.NotifyProgress(ctx, progress); err != nil {
				return nil, err
			}
		}
		return &mcp.CallToolResult{}, nil
	})
	get, mux := func(*http.Request) *mcp.Server { return server }, http.NewServeMux()
	mux.Handle("/sse", mcp.NewSSEHandler(get, nil))
	mux.Handle("/stateless", mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true}))
	mux.Handle("/", mcp.NewStreamableHTTPHandler(get, nil))
	log.Fatal(http.Serve(listener, mux))
}
