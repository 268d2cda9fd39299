package plugin

import (
	"bytes"
	"sync"
	"time"

	pluginv1 "github.com/host/host/proto/host/plugin/v1"
)

const (
	logInterval   = 50 * time.Millisecond
	logBatchBytes = 16 << 10
)

// logBuffer sends the log in batches that keep only their newest lines, so a
// flood costs the host next to nothing and never stalls the server.
type logBuffer struct {
	send     func(*pluginv1.ConnectResponse) error
	flushing sync.Mutex // Keeps batches in order.

	mu      sync.Mutex
	batch   []byte
	dropped bool
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.batch) == 0 {
		time.AfterFunc(logInterval, b.flush)
	}
	b.batch = append(b.batch, p...)
	if excess := len(b.batch) - logBatchBytes; excess > 0 {
		b.batch, b.dropped = b.batch[:copy(b.batch, b.batch[excess:])], true
	}
	return len(p), nil
}

func (b *logBuffer) flush() {
	b.flushing.Lock()
	defer b.flushing.Unlock()
	b.mu.Lock()
	batch, dropped := b.batch, b.dropped
	b.batch, b.dropped = nil, false
	b.mu.Unlock()
	if dropped {
		// The first line is partial, and half a secret would escape redaction.
		_, rest, _ := bytes.Cut(batch, []byte("\n"))
		batch = append([]byte("[output dropped]\n"), rest...)
	}
	if len(batch) > 0 {
		_ = b.send(&pluginv1.ConnectResponse{Kind: &pluginv1.ConnectResponse_Log{Log: batch}})
	}
}
