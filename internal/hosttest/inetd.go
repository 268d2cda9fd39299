package hosttest

import (
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"
)

// Inetd puts a stdio program on a socket: it runs the command for each
// connection until the test ends. It returns the address.
func Inetd(t testing.TB, network, address string, command ...string) string {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer conn.Close()
				socket, err := conn.(interface{ File() (*os.File, error) }).File()
				if err != nil {
					t.Error(err)
					return
				}
				defer socket.Close()
				cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
				cmd.Stdin, cmd.Stdout = socket, socket
				_ = cmd.Run()
			})
		}
	})
	return listener.Addr().String()
}
