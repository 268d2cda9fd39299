package headless

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	maxStdin      = 8 << 20
	stdinPatience = 2 * time.Second
)

// withStdin returns the prompt, followed by what was piped in.
func withStdin(ctx context.Context, prompt string, stdin io.Reader, notice func(string)) (string, error) {
	if stdin != nil && !isTerminal(stdin) {
		piped, err := readAll(ctx, stdin, notice)
		switch {
		case err != nil:
			return "", fmt.Errorf("reading stdin: %w", err)
		case len(piped) > maxStdin:
			return "", fmt.Errorf("stdin holds more than %d MB; save it to a file and name that in the prompt", maxStdin>>20)
		case bytes.IndexByte(piped, 0) >= 0:
			return "", errors.New("stdin is not UTF-8 text; convert it, or save it to a file and name that in the prompt")
		}
		prompt += "\n\n" + strings.ReplaceAll(strings.TrimPrefix(string(piped), "\uFEFF"), "\r\n", "\n")
	}
	if strings.TrimSpace(prompt) == "" {
		return "", errors.New("the prompt is empty; give it after -p, or pipe it in")
	}
	return strings.Trim(prompt, "\n"), nil
}

// readAll gives up when ctx ends. The read itself cannot be interrupted, and is
// left for the exit of the process to end.
func readAll(ctx context.Context, stdin io.Reader, notice func(string)) ([]byte, error) {
	var (
		data []byte
		done = make(chan error, 1)
	)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(stdin, maxStdin+1))
		done <- err
	}()
	for slow := time.After(stdinPatience); ; {
		select {
		case err := <-done:
			return data, err
		case <-slow:
			notice("waiting for stdin to end; if there is nothing to pipe in, add </dev/null")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
