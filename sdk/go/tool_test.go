package sidecall

import (
	"context"
	"errors"
	"math"
	"net/url"
	"strings"
	"testing"

	"connectrpc.com/connect"
	pb "github.com/sidecall/sidecall/gen/go/sidecall/v1"
	"google.golang.org/protobuf/proto"
)

func toolOf(handle func(context.Context) (any, error)) Tool {
	return Frontend("tool", func(ctx context.Context, _ any) (any, error) { return handle(ctx) })
}

func giving(result any, err error) Tool {
	return toolOf(func(context.Context) (any, error) { return result, err })
}

func echo[T any](_ context.Context, input T) (T, error) { return input, nil }

func newCall(t *testing.T, tool Tool) *fake {
	f := newFake(t, Config{Tools: []Tool{tool}})
	f.push(1, call("REQUESTED"), run("WAITING"))
	return f
}

func TestOutcomes(t *testing.T) {
	type plain struct{ ItemID int }
	const ran = "the tool ran, but its result could not be used"
	for name, test := range map[string]struct {
		tool          Tool
		json, failure string
	}{
		"proto messages": {tool: Frontend("tool", func(_ context.Context, in *pb.Event) (*pb.Event, error) {
			return &pb.Event{ItemId: in.ItemId, Kind: &pb.Event_End{End: pb.ItemState_ITEM_STATE_FAILED}}, nil
		}), json: `{"itemId":7,"end":"ITEM_STATE_FAILED"}`},
		"proto messages by value": {tool: Frontend("tool", echo[pb.Event]), json: `{"itemId":7}`},
		"nothing":                 {tool: giving(nil, nil), json: "null"},
		"empty error":             {tool: giving(nil, errors.New("")), failure: "errorString"},
		"nil pointer as an error": {tool: giving(nil, (*url.Error)(nil)), failure: "nil"},
		"plain types":             {tool: Frontend("tool", func(_ context.Context, in plain) (plain, error) { return in, nil }), json: `{"ItemID":7}`},
		"call id":                 {tool: toolOf(func(ctx context.Context) (any, error) { return CallID(ctx), nil }), json: `"c"`},
		"unreadable input":        {tool: Frontend("tool", func(context.Context, int) (int, error) { return 0, nil }), failure: "did not run"},
		"panic":                   {tool: toolOf(func(context.Context) (any, error) { panic("boom") }), failure: "panicked: boom"},
		"long error":              {tool: giving(nil, errors.New(strings.Repeat("€", 9000))), failure: "€€€"},
		"not JSON":                {tool: giving(math.NaN(), nil), failure: ran},
		"too large":               {tool: giving(strings.Repeat("x", maxResultBytes), nil), failure: ran},
	} {
		t.Run(name, func(t *testing.T) {
			f := newCall(t, test.tool)
			f.expect("REQUESTED WAITING SUCCEEDED COMPLETED")
			result := <-f.results
			json, failure := strings.ReplaceAll(result.GetJson(), " ", ""), result.GetErrorMessage()
			if json != test.json || !strings.Contains(failure, test.failure) || len(failure) > maxErrorBytes {
				t.Errorf("got %.200v", result)
			}
		})
	}
}

func TestResultIsRepeatedAndIfInvalidBecomesAnError(t *testing.T) {
	f := newCall(t, giving(1, nil))
	f.refusals <- connect.NewError(connect.CodeUnavailable, nil)
	f.refusals <- connect.NewError(connect.CodeInvalidArgument, errors.New("json must be an object"))
	f.expect("REQUESTED WAITING SUCCEEDED COMPLETED")
	first, second, third := <-f.results, <-f.results, <-f.results
	if first.RequestId == "" || !proto.Equal(first, second) {
		t.Errorf("%v was repeated as %v", first, second)
	}
	if got := third.GetErrorMessage(); !strings.Contains(got, "tool ran") || !strings.Contains(got, "must be an object") {
		t.Errorf("got %q", got)
	}
}

func TestStopCancelsAHandlerWhileTheLoopBodyIsBusy(t *testing.T) {
	cancelled := make(chan struct{})
	var f *fake
	f = newCall(t, toolOf(func(ctx context.Context) (any, error) {
		f.push(3, call("OUTCOME_UNKNOWN"), run("STOPPED"))
		<-ctx.Done()
		close(cancelled)
		return nil, ctx.Err()
	}))
	f.expect("REQUESTED WAITING OUTCOME_UNKNOWN STOPPED", func(*pb.Event) { <-cancelled })
	if f.ctx.Err() != nil || len(f.results) > 0 {
		t.Errorf("got %d results, and the test's context has the error %v", len(f.results), f.ctx.Err())
	}
}

func TestCallThatIsOfferedAgainRunsAgain(t *testing.T) {
	first := make(chan struct{}, 1)
	first <- struct{}{}
	var f *fake
	f = newCall(t, toolOf(func(ctx context.Context) (any, error) {
		select {
		case <-first:
			f.push(2) // The claim's cursor, at which the call is on offer once more.
			<-ctx.Done()
			return "first", nil
		default:
			return "second", nil
		}
	}))
	f.expect("REQUESTED WAITING SUCCEEDED COMPLETED")
	if got := (<-f.results).GetJson(); got != `"second"` {
		t.Errorf("got %s", got)
	}
}

func TestBreakWaitsForAStartedHandlersResult(t *testing.T) {
	started, broken := make(chan struct{}), make(chan struct{})
	f := newCall(t, toolOf(func(context.Context) (any, error) {
		close(started)
		<-broken
		return 1, nil
	}))
	for range f.session.Events(f.ctx) {
		<-started
		close(broken)
		break
	}
	if len(f.results) != 1 {
		t.Errorf("got %d results", len(f.results))
	}
}

func TestResultGoesWithoutAManifestThatIsAtFault(t *testing.T) {
	f := newCall(t, giving(1, nil))
	f.refusals <- refusal(connect.CodeInvalidArgument, nil, pb.ErrorReason_ERROR_REASON_INVALID_MANIFEST)
	f.expect("REQUESTED WAITING SUCCEEDED COMPLETED")
	if _, second := <-f.results, <-f.results; second.Manifest != nil || second.GetJson() != "1" {
		t.Errorf("got %v", second)
	}
}
