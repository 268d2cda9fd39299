package plugin

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	pluginv1 "github.com/host/host/proto/host/plugin/v1"
)

// Refusal is a server's answer to missing or bad credentials.
type Refusal struct {
	Status     int      // 401 or 403.
	Challenges []string // The WWW-Authenticate headers.
	Bearer     string   // The token that was sent, if any.
}

// tokens pairs requests for a token with the host's replies, and keeps the last.
type tokens struct {
	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan *pluginv1.AuthReply
	current *pluginv1.AuthReply
}

// Token returns the OAuth access token for the server, or "" if the user has
// not signed in. Given a refusal, it has the host get a better one.
func (l *Link) Token(ctx context.Context, refusal *Refusal) (string, error) {
	request := new(pluginv1.AuthRequest)
	if refusal != nil {
		request.Status, request.RefusedBearer = uint32(refusal.Status), refusal.Bearer
		for _, challenge := range refusal.Challenges {
			request.WwwAuthenticate = append(request.WwwAuthenticate, strings.ToValidUTF8(challenge, "?"))
		}
	} else if bearer, ok := l.tokens.cached(); ok {
		return bearer, nil
	}
	replies := l.tokens.expect(request)
	if err := l.send(&pluginv1.ConnectResponse{Kind: &pluginv1.ConnectResponse_Auth{Auth: request}}); err != nil {
		return "", err
	}
	select {
	case reply := <-replies:
		if reply.GetError() != "" {
			return "", errors.New(reply.GetError())
		}
		return reply.GetBearer(), nil
	case <-l.closing:
		return l.tokens.last()
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (t *tokens) cached() (bearer string, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	renew := t.current.GetRenewUnixMs()
	return t.current.GetBearer(), t.current != nil && (renew == 0 || time.Now().UnixMilli() < renew)
}

// last serves a goodbye to the server, after the host has stopped answering.
func (t *tokens) last() (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current == nil {
		return "", io.EOF
	}
	return t.current.GetBearer(), nil
}

func (t *tokens) expect(request *pluginv1.AuthRequest) <-chan *pluginv1.AuthReply {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting == nil {
		t.waiting = map[uint64]chan *pluginv1.AuthReply{}
	}
	t.lastID++
	request.Id = t.lastID
	t.waiting[t.lastID] = make(chan *pluginv1.AuthReply, 1)
	return t.waiting[t.lastID]
}

func (t *tokens) deliver(reply *pluginv1.AuthReply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if reply.GetError() == "" {
		t.current = reply
	}
	if replies, ok := t.waiting[reply.GetId()]; ok {
		replies <- reply
		delete(t.waiting, reply.GetId())
	}
}
