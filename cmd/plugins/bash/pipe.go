package bash

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"time"
)

// pipe carries a command's output. A background job may hold it open for ever,
// so the end of the shell's output is not EOF but a mark that we write after
// it. That needs no timer and loses nothing, on any OS.
type pipe struct {
	r, w *os.File
	mark []byte
}

func newPipe() (*pipe, error) {
	r, w, err := os.Pipe()
	// No UTF-8 text holds the first byte, so none is held back as a possible start.
	return &pipe{r: r, w: w, mark: []byte("\xff" + rand.Text())}, err
}

func (p *pipe) close() {
	p.r.Close()
	p.w.Close()
}

// seal ends the output. Call it once the shell has exited.
func (p *pipe) seal() {
	_ = p.r.SetReadDeadline(time.Now().Add(10 * time.Second)) // In case a job reads /dev/stdout and takes the mark.
	_, _ = p.w.Write(p.mark)
	p.w.Close()
}

// copyTo copies all output up to the seal. What jobs print later is read and
// dropped for as long as they run, so that they neither block nor get SIGPIPE.
func (p *pipe) copyTo(w io.Writer) {
	copyUntil(w, p.r, p.mark)
	_ = p.r.SetReadDeadline(time.Time{})
	go func() {
		_, _ = io.Copy(io.Discard, p.r)
		p.r.Close()
	}()
}

// copyUntil copies what comes before mark, whose first byte occurs in it only once.
func copyUntil(w io.Writer, r io.Reader, mark []byte) {
	buffer, held := make([]byte, 4<<10), 0
	for {
		n, err := r.Read(buffer[held:])
		data, _, found := bytes.Cut(buffer[:held+n], mark)
		if found || err != nil {
			_, _ = w.Write(data)
			return
		}
		ready := len(data)
		window := max(len(data)-len(mark), 0)
		if i := bytes.LastIndexByte(data[window:], mark[0]); i >= 0 && bytes.HasPrefix(mark, data[window+i:]) {
			ready = window + i
		}
		_, _ = w.Write(data[:ready])
		if len(data) == len(buffer) && len(buffer) < 64<<10 {
			buffer = make([]byte, 64<<10) // Most commands print too little to need this.
		}
		held = copy(buffer, data[ready:])
	}
}
