package sidecall

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"connectrpc.com/connect"
	pb "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// sendInLine returns once the message has its place, which must not be given up before the test goes on.
func sendInLine(ctx context.Context, session *Session, text string) <-chan error {
	length := func() int {
		session.line.mu.Lock()
		defer session.line.mu.Unlock()
		return len(session.line.places)
	}
	done, before := make(chan error, 1), length()
	go func() { done <- session.Send(ctx, text) }()
	for length() == before && ctx.Err() == nil {
		runtime.Gosched()
	}
	return done
}

// newGate holds each message until the channel is closed.
func newGate(t *testing.T) (*fake, chan struct{}) {
	open := make(chan struct{})
	return newFake(t, Config{}, before[*pb.SendMessageRequest](func() error { <-open; return nil })), open
}

func (f *fake) texts() (texts []string) {
	for len(f.messages) > 0 {
		texts = append(texts, (<-f.messages).Text)
	}
	return texts
}

func TestCancelledMessageGivesUpItsPlaceAndTheRestKeepTheirs(t *testing.T) {
	f, open := newGate(t)
	ctx, cancel := context.WithCancel(f.ctx)
	one, two, three := sendInLine(f.ctx, f.session, "one"), sendInLine(ctx, f.session, "two"), sendInLine(f.ctx, f.session, "three")
	cancel()
	if err := <-two; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(open)
	err := errors.Join(<-one, <-three)
	if texts := f.texts(); err != nil || !slices.Equal(texts, []string{"one", "three"}) {
		t.Errorf("got %v and %q", err, texts)
	}
}

func TestCommandOutlastsAnOutageOnlyWhileAMessageWaitsForIt(t *testing.T) {
	var line line
	outage := connect.NewError(connect.CodeUnavailable, nil)
	_ = line.inTurn(t.Context(), stopKind, func(ctx context.Context, givesUp patience) error {
		if givesUp(outage, 5) || !givesUp(outage, 6) {
			t.Error("alone, it was not tried six times")
		}
		line.join(ctx, messageKind)
		if givesUp(outage, 1000) || !givesUp(rateLimit("1"), 1) {
			t.Error("with a message behind it, it took an outage for a refusal, or the other way round")
		}
		return nil
	})
}

func TestStopWithdrawsMoreWaitingMessagesThanItCanName(t *testing.T) {
	f, open := newGate(t)
	var sends []<-chan error
	for range 100 {
		sends = append(sends, sendInLine(f.ctx, f.session, "hi"))
	}
	if err := f.session.Stop(f.ctx); err != nil {
		t.Fatal(err)
	}
	close(open)
	for _, done := range sends {
		if err := <-done; Reason(fmt.Errorf("wrapped: %w", err)) != pb.ErrorReason_ERROR_REASON_WITHDRAWN {
			t.Fatalf("got %v", err)
		}
	}
	if ids := (<-f.stops).WithdrawnRequestIds; len(f.messages) > 0 || len(ids) > 1 {
		t.Errorf("%d messages were sent, and the Stop named %q", len(f.messages), ids)
	}
}

func TestStopOutsideALoopNamesWhatWasSentOrElseEndsWhateverRuns(t *testing.T) {
	f := newFake(t, Config{})
	f.send(1)
	if err := errors.Join(f.session.Stop(f.ctx), f.session.Stop(f.ctx)); err != nil {
		t.Fatal(err)
	}
	first, second := <-f.stops, <-f.stops
	if first.TurnId == nil || !slices.Equal(first.WithdrawnRequestIds, []string{(<-f.messages).RequestId}) || second.TurnId != nil {
		t.Errorf("got %v, and then %v", first, second)
	}
}

func TestLoopFindsASessionThatOnlyAStopHasReached(t *testing.T) {
	f := newFake(t, Config{})
	f.session = f.session.client.NewSession("")
	f.subscribe = func(_ context.Context, request *pb.SubscribeRequest, stream *connect.ServerStream[pb.Update]) error {
		return stream.Send(&pb.Update{Cursor: 2, Snapshot: &pb.Session{Id: "under " + request.SessionKey}})
	}
	if err := f.session.Stop(f.ctx); err != nil {
		t.Fatal(err)
	}
	f.expect("")
	if f.session.ID() != "under "+(<-f.stops).SessionKey {
		t.Errorf("got the id %q", f.session.ID())
	}
}

func TestFirstMessageIsItsWritersThoughTheServerWasDownWhenItWasWritten(t *testing.T) {
	var asked atomic.Uint32
	f := newFake(t, Config{Headers: func(context.Context) (http.Header, error) {
		return http.Header{"Authorization": {fmt.Sprint("user ", asked.Add(1))}}, nil
	}})
	f.refusals <- connect.NewError(connect.CodeUnavailable, nil)
	if err := f.session.client.NewSession("").Send(f.ctx, "hi"); err != nil {
		t.Fatal(err)
	}
	if tag := (<-f.messages).UserTag; tag != "tag of user 1" {
		t.Errorf("got %q", tag)
	}
}
