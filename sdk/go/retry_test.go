package sidecall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"connectrpc.com/connect"
	pb "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

func rateLimit(seconds string) error {
	err := refusal(connect.CodeResourceExhausted, errors.New("too many requests"), pb.ErrorReason_ERROR_REASON_RATE_LIMITED)
	err.(*connect.Error).Meta().Set("Retry-After", seconds)
	return err
}

func TestRateLimitReachesTheSender(t *testing.T) {
	f := newFake(t, Config{})
	f.refusals <- rateLimit("7")
	if err := f.session.Send(f.ctx, "hi"); connect.CodeOf(err) != connect.CodeResourceExhausted || RetryAfter(err) != 7*time.Second {
		t.Errorf("got %v, and a wait of %v", err, RetryAfter(err))
	}
}

func TestMetadataGoesWithItsMessage(t *testing.T) {
	f := newFake(t, Config{})
	if err := f.session.SendWithMetadata(f.ctx, "hi", map[string]string{"mode": "fast"}); err != nil {
		t.Fatal(err)
	}
	if got := (<-f.messages).GetMetadataJson(); got != `{"mode":"fast"}` {
		t.Errorf("got %s", got)
	}
}

func TestRateLimitIsWaitedOutByAFollowerAndByAResult(t *testing.T) {
	f := newFake(t, Config{Tools: []Tool{giving(1, nil)}})
	var streams atomic.Uint32
	f.subscribe = func(_ context.Context, _ *pb.SubscribeRequest, stream *connect.ServerStream[pb.Update]) error {
		switch {
		case streams.Add(1) == 1:
			return rateLimit("0")
		case len(f.results) < 2:
			return stream.Send(update(1, call("REQUESTED"), run("WAITING")))
		}
		return stream.Send(update(9, call("SUCCEEDED"), run("COMPLETED")))
	}
	f.refusals <- rateLimit("0")
	f.expect("REQUESTED WAITING SUCCEEDED COMPLETED")
}

func TestBackOffWaitsAsLongAsTheServerAsks(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if backOff(ctx, 0, rateLimit("3600")) {
		t.Error("it did not wait")
	}
}

func TestRefusedCredentialsEndTheLoop(t *testing.T) {
	for _, code := range []connect.Code{connect.CodeUnauthenticated, connect.CodePermissionDenied} {
		delivering := newCall(t, giving(1, nil))
		delivering.refusals <- connect.NewError(code, nil)
		following := newFake(t, Config{})
		following.subscribe = func(_ context.Context, _ *pb.SubscribeRequest, stream *connect.ServerStream[pb.Update]) error {
			return errors.Join(stream.Send(update(1, run("RUNNING"))), connect.NewError(code, nil))
		}
		for _, f := range []*fake{delivering, following} {
			if err := lastError(f.ctx, f.session); connect.CodeOf(err) != code {
				t.Errorf("got %v, want %v", err, code)
			}
		}
	}
}

func TestErrorFromHeadersSurfacesAtOnce(t *testing.T) {
	locked := errors.New("the vault is locked")
	for _, cause := range []error{locked, connect.NewError(connect.CodeUnavailable, locked), fmt.Errorf("%v: %w", locked, io.EOF)} {
		var asked atomic.Uint32
		f := newFake(t, Config{Headers: func(context.Context) (http.Header, error) {
			asked.Add(1)
			return nil, cause
		}})
		for _, err := range []error{f.session.Send(f.ctx, "hi"), lastError(f.ctx, f.session)} {
			if !strings.Contains(fmt.Sprint(err), locked.Error()) || errors.Is(err, locked) != errors.Is(cause, locked) {
				t.Errorf("got %v for %v", err, cause)
			}
		}
		if asked.Load() != 2 {
			t.Errorf("the headers were asked for %d times", asked.Load())
		}
	}
}

func TestErrorFromHeadersDuringADeliveryEndsTheLoop(t *testing.T) {
	locked := errors.New("the vault is locked")
	var ran atomic.Bool
	f := newFake(t, Config{
		Tools: []Tool{toolOf(func(context.Context) (any, error) { return ran.Swap(true), nil })},
		Headers: func(context.Context) (http.Header, error) {
			if ran.Load() {
				return nil, locked
			}
			return nil, nil
		},
	})
	f.push(1, call("REQUESTED"), run("WAITING"))
	if err := lastError(f.ctx, f.session); !errors.Is(err, locked) {
		t.Errorf("got %v", err)
	}
}
