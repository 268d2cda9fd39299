package plugin

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/host/host/proto/host/plugin/v1"
)

// A Transport connects to the server that link.Entry describes and moves
// frames until the connection is gone. Its error is the cause that the user
// sees. The context ends if the host dies or stops waiting.
type Transport func(ctx context.Context, link *Link) error

// ServeTransport serves t until the host ends. It then kills any process that
// the plugin has left running, and exits.
func ServeTransport(t Transport) {
	p := new(process)
	p.serve(func(s *grpc.Server) { pluginv1.RegisterTransportServer(s, transportServer{process: p, transport: t}) })
}

type transportServer struct {
	pluginv1.UnimplementedTransportServer
	process   *process
	transport Transport
}

func (s transportServer) Connect(stream pluginv1.Transport_ConnectServer) error {
	return s.process.handle(stream.Context(), func(ctx context.Context) error {
		first, err := stream.Recv()
		if err != nil {
			return err
		}
		if first.GetOpen() == nil {
			return status.Error(codes.FailedPrecondition, "the first message must be Open")
		}
		link := newLink(stream, first.GetOpen())
		defer link.end()
		return toStatus(s.transport(ctx, link))
	})
}

// BadEntry marks an error as the fault of the server's entry, so that the host
// does not try again by itself.
func BadEntry(err error) error { return codedError{err, codes.InvalidArgument} }

// NeedsLogin marks an error as a refusal that a sign-in would cure. Return it
// only when no call is running, since one that it cuts short may be made again.
func NeedsLogin(err error) error { return codedError{err, codes.Unauthenticated} }

// WrongTransport marks an error as a sign that the server speaks another
// transport. The host then tries "sse" in place of "http".
func WrongTransport(err error) error { return codedError{err, codes.Unimplemented} }

type codedError struct {
	error
	code codes.Code
}

func (e codedError) Unwrap() error { return e.error }

func toStatus(err error) error {
	if err == nil {
		return nil
	}
	code := codes.Aborted
	if coded, ok := errors.AsType[codedError](err); ok {
		code = coded.code
	}
	return status.Error(code, strings.ToValidUTF8(err.Error(), "?"))
}
