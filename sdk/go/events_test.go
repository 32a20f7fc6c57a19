package sidecall

import (
	"context"
	"errors"
	"testing"
	"time"

	"connectrpc.com/connect"
	pb "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

const (
	running   = `"run": {"state": "RUN_STATE_RUNNING"}`
	completed = `"run": {"state": "RUN_STATE_COMPLETED"}`
)

func TestSnapshotGivesOnlyWhatChangedAndSkipsNoOlderPage(t *testing.T) {
	f := newFake(t, Config{})
	one, two, three, four := message(1, "COMPLETE", "one"), message(2, "COMPLETE", "two"), message(3, "COMPLETE", "three"), message(4, "COMPLETE", "four")
	f.pages = map[string]string{"a": `{"items": [` + three + `], "olderPageToken": "b"}`, "b": `{"items": [` + one + `]}`}
	f.pushSnapshot(1, `"items": [`+one+`,`+two+`], `+running)
	f.pushSnapshot(3000, `"items": [`+four+`], "olderPageToken": "a", `+completed)
	f.expect("one two RUNNING -[2] three four COMPLETED")
}

func TestAbridgedItemIsReadWhole(t *testing.T) {
	f := newFake(t, Config{})
	f.pushSnapshot(1, `"items": [{"id": 1, "abridged": true, "message": {"text": "a"}}], `+completed)
	f.expect("abc COMPLETED")
}

func TestDeltasAddUpToTheTextAcrossRepeatsAndSnapshots(t *testing.T) {
	f := newFake(t, Config{TextDeltas: true})
	f.push(1, run("RUNNING"), `{"item": `+message(1, "STREAMING", "a")+`}`)
	f.push(2, `{"itemId": 1, "delta": "é"}`, `{"itemId": 9, "delta": "stray"}`)
	f.push(2, `{"itemId": 1, "delta": "é"}`)
	f.pushSnapshot(4, `"items": [`+message(1, "STREAMING", "aéc")+`], `+running)
	f.push(5, `{"itemId": 1, "end": "ITEM_STATE_COMPLETE"}`, run("COMPLETED"))
	f.expect("RUNNING +a +é +c aéc COMPLETED")
}

func TestLoopEndsWhenAPersonIsNeeded(t *testing.T) {
	f := newFake(t, Config{})
	f.push(1, call("AWAITING_APPROVAL"), run("WAITING"))
	f.expect("AWAITING_APPROVAL WAITING")
}

func TestFormIsLeftToThePersonThoughAHandlerHasItsName(t *testing.T) {
	f := newFake(t, Config{Tools: []Tool{giving(1, nil)}})
	f.push(1, `{"item": {"id": 1, "toolCall": {"callId": "c", "name": "tool", "mode": "TOOL_MODE_HUMAN",
		"state": "TOOL_CALL_STATE_REQUESTED", "form": {"message": "Which?"}}}}`, run("RUNNING"))
	f.expect("REQUESTED RUNNING")
	if f.claims.Load() > 0 {
		t.Error("the form was claimed")
	}
}

func TestTitleAndFeedbackAreApplied(t *testing.T) {
	f := newFake(t, Config{TextDeltas: true})
	f.pushSnapshot(1, `"title": "Boots", "items": [`+message(1, "COMPLETE", "a")+`], `+running)
	f.push(2, `{"title": "Boots"}`, `{"title": "Socks"}`, `{"itemId": 1, "feedback": {"rating": "RATING_UP"}}`)
	f.push(3, `{"itemId": 9, "feedback": {}}`, `{"itemId": 1, "feedback": {}}`, run("COMPLETED"))
	f.expect("+a a #Boots RUNNING #Socks RATING_UP a COMPLETED")
}

func TestHandoffIsGivenOnceForEachChange(t *testing.T) {
	f := newFake(t, Config{})
	f.pushSnapshot(1, `"handoff": {"state": "HANDOFF_STATE_WAITING"}, `+running)
	f.push(2, `{"handoff": {"state": "HANDOFF_STATE_WAITING"}}`, `{"handoff": {"state": "HANDOFF_STATE_HELD"}}`, run("STOPPED"))
	f.expect("HANDOFF_STATE_WAITING RUNNING HANDOFF_STATE_HELD STOPPED")
}

func TestStreamThatEndsIsResumedUnnoticed(t *testing.T) {
	f := newFake(t, Config{})
	f.subscribe = func(_ context.Context, request *pb.SubscribeRequest, stream *connect.ServerStream[pb.Update]) error {
		next := map[uint32]*pb.Update{0: update(1, run("RUNNING")), 1: update(2, run("COMPLETED"))}
		return stream.Send(next[request.Cursor])
	}
	f.expect("RUNNING COMPLETED")
}

func TestLoopGoesOnUntilACommandShows(t *testing.T) {
	f := newFake(t, Config{})
	f.push(1, call("AWAITING_APPROVAL"), run("WAITING"))
	if err := f.session.Approve(f.ctx, "c"); err != nil {
		t.Fatal(err)
	}
	f.expect("AWAITING_APPROVAL WAITING COMPLETED", func(event *pb.Event) {
		if describe(event) == "WAITING" {
			f.push(2, run("COMPLETED"))
		}
	})
}

func TestApprovalCarriesItsEditAndGrant(t *testing.T) {
	f := newFake(t, Config{})
	options := ApproveOptions{Input: map[string]any{"amount": 25}, Remember: pb.GrantScope_GRANT_SCOPE_USER}
	if err := f.session.ApproveWith(f.ctx, "c", options); err != nil {
		t.Fatal(err)
	}
	if sent := f.decision.Load(); !sent.GetApproved() || sent.InputJson != `{"amount":25}` || sent.Remember != options.Remember {
		t.Errorf("sent %v", sent)
	}
}

func TestStopOfAnEndedRunDoesNotHoldTheLoop(t *testing.T) {
	f := newFake(t, Config{})
	f.push(1, run("COMPLETED"))
	f.expect("COMPLETED", func(*pb.Event) {
		if err := f.session.Stop(f.ctx); err != nil {
			t.Error(err)
		}
		f.push(2) // A command that made no event.
	})
}

func TestNextLoopGivesWhatABreakLeft(t *testing.T) {
	f := newFake(t, Config{})
	f.subscribe = func(_ context.Context, _ *pb.SubscribeRequest, stream *connect.ServerStream[pb.Update]) error {
		return stream.Send(update(1, call("DENIED"), run("COMPLETED")))
	}
	for range f.session.Events(f.ctx) {
		break
	}
	f.expect("COMPLETED")
}

func TestSecondLoopAtOnceIsAnError(t *testing.T) {
	f := newFake(t, Config{})
	f.push(1, run("COMPLETED"))
	f.expect("COMPLETED", func(*pb.Event) {
		if lastError(f.ctx, f.session) == nil {
			t.Error("the inner loop gave no error")
		}
	})
}

func TestSilentStreamIsResumedFromItsCursor(t *testing.T) {
	f := newFake(t, Config{})
	f.session.client.silence = time.Millisecond
	f.subscribe = func(ctx context.Context, request *pb.SubscribeRequest, stream *connect.ServerStream[pb.Update]) error {
		next := map[uint32]*pb.Update{0: update(1, run("RUNNING")), 1: update(2, run("COMPLETED"))}
		err := stream.Send(next[request.Cursor])
		<-ctx.Done()
		return err
	}
	f.expect("RUNNING COMPLETED")
}

func TestBufferedStreamGivesWayToPolling(t *testing.T) {
	f := newFake(t, Config{})
	f.session.client.firstUpdate = time.Millisecond
	f.subscribe = func(ctx context.Context, _ *pb.SubscribeRequest, _ *connect.ServerStream[pb.Update]) error {
		<-ctx.Done()
		return nil
	}
	f.push(1, run("RUNNING"))
	f.push(2, run("COMPLETED"))
	f.expect("RUNNING COMPLETED")
}

func TestWrongURLIsAnErrorRatherThanAWait(t *testing.T) {
	f := newFake(t, Config{})
	f.subscribe = f.UnimplementedSessionServiceHandler.Subscribe
	if err := lastError(f.ctx, f.session); connect.CodeOf(err) != connect.CodeUnimplemented {
		t.Errorf("got %v", err)
	}
}

func TestEndOfContextIsAnError(t *testing.T) {
	f := newFake(t, Config{})
	ctx, cancel := context.WithCancel(f.ctx)
	cancel()
	if err := lastError(ctx, f.session); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func lastError(ctx context.Context, session *Session) (last error) {
	for _, err := range session.Events(ctx) {
		last = err
	}
	return last
}
