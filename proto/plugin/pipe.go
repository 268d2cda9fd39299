package plugin

import (
	"bufio"
	"context"
	"errors"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainLimit is how long one direction may go on once the other has ended.
const drainLimit = 200 * time.Millisecond

var errServerClosed = errors.New("the server closed the connection")

// Pipe carries newline-delimited JSON-RPC over conn until either side ends,
// and closes conn. It returns nil if the host ended it.
func (l *Link) Pipe(conn io.ReadWriteCloser) error {
	defer conn.Close()
	write := func(frame Frame) error {
		_, err := conn.Write(append(frame.JSON, '\n'))
		return err
	}
	return l.pump(write, func() error {
		lines := bufio.NewScanner(conn)
		lines.Buffer(nil, l.MaxFrameBytes)
		lines.Split(newLineSplitter())
		for lines.Scan() {
			if err := l.Send(lines.Bytes()); err != nil {
				return err
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return l.errTooLarge()
		}
		return lines.Err()
	})
}

// newLineSplitter is bufio.ScanLines, except that it does not search the start
// of a long line again after each read, which takes quadratic time.
func newLineSplitter() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if advance, _, _ := bufio.ScanLines(data[searched:], false); advance == 0 && !atEOF {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// Bridge connects a go-sdk transport and carries its messages until either
// side ends. It returns nil if the host ended it.
func (l *Link) Bridge(ctx context.Context, transport mcp.Transport) error {
	conn, err := transport.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	write := func(frame Frame) error {
		message, err := jsonrpc.DecodeMessage(frame.JSON)
		if err != nil {
			return err
		}
		return conn.Write(ctx, message)
	}
	return l.pump(write, func() error {
		for {
			message, err := conn.Read(ctx)
			if err != nil {
				return err
			}
			encoded, err := jsonrpc.EncodeMessage(message)
			if err == nil {
				err = l.Send(encoded)
			}
			if err != nil {
				return err
			}
		}
	})
}

// pump runs both directions. The caller unblocks them by closing its connection.
func (l *Link) pump(write func(Frame) error, readAll func() error) error {
	read, written := make(chan error, 1), make(chan error, 1)
	go func() {
		err := readAll()
		if err == nil || errors.Is(err, io.EOF) {
			err = errServerClosed
		}
		read <- err
	}()
	go func() { written <- l.writeAll(write) }()

	select {
	case err := <-read:
		return err
	case err := <-written:
		if err != nil {
			drain(read) // The server's last words may still be on their way.
		}
		return err
	case <-l.closing:
		drain(written) // The server may have stopped reading.
		return nil
	}
}

func (l *Link) writeAll(write func(Frame) error) error {
	for {
		frame, err := l.Receive()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err := write(frame); err != nil {
			return err
		}
	}
}

func drain(direction <-chan error) {
	select {
	case <-direction:
	case <-time.After(drainLimit):
	}
}
