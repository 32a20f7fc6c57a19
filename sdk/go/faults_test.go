package sidecall

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"connectrpc.com/connect"
	pb "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

func snapshot(cursor int, items ...string) *pb.Update {
	const format = `{"cursor": %d, "caughtUp": true, "snapshot": {"items": [%s], %s}}`
	return parse(fmt.Sprintf(format, cursor, strings.Join(items, ","), completed), &pb.Update{})
}

// before is an interceptor that may fail a request of one type before it is sent.
func before[Request any](check func() error) connect.ClientOption {
	return connect.WithInterceptors(connect.UnaryInterceptorFunc(func(next connect.UnaryFunc) connect.UnaryFunc {
		return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
			if _, ok := request.Any().(Request); ok {
				if err := check(); err != nil {
					return nil, err
				}
			}
			return next(ctx, request)
		}
	}))
}

func (f *fake) send(cursor uint32) {
	f.t.Helper()
	f.sent.Store(cursor)
	if err := f.session.Send(f.ctx, "hi"); err != nil {
		f.t.Fatal(err)
	}
}

func TestLoopDoesNotWaitForACommandThatARestoreUndid(t *testing.T) {
	f := newFake(t, Config{})
	f.send(9)
	f.updates <- snapshot(5)
	f.expect("COMPLETED")
}

func TestRestoreUnderAnOpenStreamEndsTheWait(t *testing.T) {
	f := newFake(t, Config{})
	f.push(8, run("RUNNING"))
	f.expect("RUNNING COMPLETED", func(event *pb.Event) {
		if describe(event) == "RUNNING" {
			f.send(9)
			f.updates <- snapshot(5)
		}
	})
}

func TestCommandWhoseCursorWentBackBringsASnapshot(t *testing.T) {
	f := newFake(t, Config{TextDeltas: true})
	var current atomic.Pointer[map[uint32]*pb.Update]
	current.Store(&map[uint32]*pb.Update{0: snapshot(8, message(1, "COMPLETE", "old")), 8: update(8)})
	f.subscribe = func(_ context.Context, request *pb.SubscribeRequest, stream *connect.ServerStream[pb.Update]) error {
		return stream.Send((*current.Load())[request.Cursor])
	}
	f.expect("+old old COMPLETED")
	newer := `{"createTime": "2030-01-01T00:00:00Z",` + message(1, "COMPLETE", "newer")[1:]
	// The restored log has passed the client's cursor by the time that it looks.
	current.Store(&map[uint32]*pb.Update{0: snapshot(9, newer), 8: update(9), 9: update(9)})
	f.send(5)
	f.expect("+newer newer")
}

func TestHeadersThatHangHoldUpNoCancellation(t *testing.T) {
	for _, use := range []func(context.Context, *Session) error{
		lastError,
		func(ctx context.Context, session *Session) error { return session.Send(ctx, "hi") },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		f := newFake(t, Config{Headers: func(context.Context) (http.Header, error) {
			cancel()
			<-t.Context().Done()
			return nil, nil
		}})
		if err := use(ctx, f.session); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

func TestPanicInHeadersIsAnError(t *testing.T) {
	f := newFake(t, Config{Headers: func(context.Context) (http.Header, error) { panic("boom") }})
	if err := lastError(f.ctx, f.session); !strings.Contains(fmt.Sprint(err), "boom") {
		t.Errorf("got %v", err)
	}
}

func TestInterceptorsRefusalIsNotTakenForALostClaim(t *testing.T) {
	refusal := connect.NewError(connect.CodeFailedPrecondition, errors.New("no token"))
	f := newFake(t, Config{Tools: []Tool{giving(1, nil)}}, before[*pb.ClaimToolCallRequest](func() error { return refusal }))
	f.push(1, call("REQUESTED"), run("WAITING"))
	if err := lastError(f.ctx, f.session); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
}

func TestBreakReleasesAClaimThatKeepsFailing(t *testing.T) {
	tried := make(chan struct{}, 100)
	f := newFake(t, Config{Tools: []Tool{giving(1, nil)}}, before[*pb.ClaimToolCallRequest](func() error {
		tried <- struct{}{}
		return connect.NewError(connect.CodeUnavailable, nil)
	}))
	f.push(1, call("REQUESTED"), run("WAITING"))
	for range f.session.Events(f.ctx) {
		<-tried
		break
	}
	if f.ctx.Err() != nil || len(f.releases) != 1 {
		t.Errorf("got %d releases, and the test's context has the error %v", len(f.releases), f.ctx.Err())
	}
}

func TestNextLoopDeliversAResultThatWasLockedOut(t *testing.T) {
	f := newCall(t, giving(1, nil))
	f.subscribe = func(_ context.Context, _ *pb.SubscribeRequest, stream *connect.ServerStream[pb.Update]) error {
		switch len(f.results) {
		case 0:
			return stream.Send(update(1, call("REQUESTED"), run("WAITING")))
		case 1:
			return stream.Send(update(2, call("EXECUTING"), run("RUNNING")))
		}
		return stream.Send(update(9, call("SUCCEEDED"), run("COMPLETED")))
	}
	f.refusals <- connect.NewError(connect.CodeUnauthenticated, nil)
	if err := lastError(f.ctx, f.session); connect.CodeOf(err) != connect.CodeUnauthenticated {
		t.Fatalf("got %v", err)
	}
	if err := lastError(f.ctx, f.session); err != nil || len(f.results) != 2 {
		t.Errorf("got %v and %d results", err, len(f.results))
	}
}
