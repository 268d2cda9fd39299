//go:build interop

package interop_test

import (
	"net"
	"path/filepath"
	"testing"

	ht "github.com/host/host/internal/hosttest"
)

// With --oauth-strict, the example takes only a token that was issued for its own URL.
func TestSignInToTheTypeScriptSDKsExample(t *testing.T) {
	t.Parallel()
	node, curl := ht.Need(t, "node"), ht.Need(t, "curl")
	example := filepath.Join(ht.Tools(t), "node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server/simpleStreamableHttp.js")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, issuerPort, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	_, port, _ := net.SplitHostPort(listening(t, "sh", "-c", `MCP_PORT=$PORT MCP_AUTH_PORT=$0 exec "$@"`,
		issuerPort, node, example, "--oauth", "--oauth-strict"))

	u := ht.NewUser(t)
	u.Env = append(u.Env, "BROWSER="+curl+" --silent --location")
	u.Servers(ht.Object{"demo": ht.Object{"url": "http://localhost:" + port + "/mcp"}})
	ht.Contains(t, u.Must("mcp", "list").Stdout, "needs-login", "host mcp login demo")
	ht.Contains(t, u.Must("mcp", "login", "demo").Stdout, "Signed in to demo")
	ht.Contains(t, u.Must("mcp", "call", "demo", "greet", `{"name":"world"}`).Stdout, "Hello, world!")
	u.Must("mcp", "logout", "demo")
	ht.Contains(t, u.Must("mcp", "list").Stdout, "needs-login")
}
