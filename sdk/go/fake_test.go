package sidecall

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"connectrpc.com/connect"
	pb "github.com/sidecall/sidecall/gen/go/sidecall/v1"
	"github.com/sidecall/sidecall/gen/go/sidecall/v1/sidecallv1connect"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// A fake is a server that a test drives by hand. The conformance suite covers the client against the real one.
type fake struct {
	decision atomic.Pointer[pb.DecideApprovalRequest]
	sidecallv1connect.UnimplementedSessionServiceHandler
	t        *testing.T
	ctx      context.Context
	session  *Session
	updates  chan *pb.Update
	results  chan *pb.SubmitToolResultRequest
	refusals chan error // For the next results, messages and questions about the user.
	// If set, it takes the place of streaming the updates.
	subscribe func(context.Context, *pb.SubscribeRequest, *connect.ServerStream[pb.Update]) error
	pages     map[string]string
	claims    atomic.Uint32
	sent      atomic.Uint32 // The cursor that a message gets.
	messages  chan *pb.SendMessageRequest
	stops     chan *pb.StopRunRequest
	releases  chan *pb.ReleaseToolCallRequest
}

func newFake(t *testing.T, config Config, options ...connect.ClientOption) *fake {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	f := &fake{
		t: t, ctx: ctx,
		updates: make(chan *pb.Update, 16), results: make(chan *pb.SubmitToolResultRequest, 16), refusals: make(chan error, 16),
		messages: make(chan *pb.SendMessageRequest, 128), stops: make(chan *pb.StopRunRequest, 16), releases: make(chan *pb.ReleaseToolCallRequest, 16),
	}
	mux := http.NewServeMux()
	mux.Handle(sidecallv1connect.NewSessionServiceHandler(f))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Cleanup(func() { checkNoLeak(t) })
	f.session = NewClient(server.URL, config, options...).Session("s")
	f.session.client.headStart = 0
	f.session.client.firstUpdate = time.Hour // A slow machine is not a proxy that buffers.
	return f
}

// checkNoLeak looks for a goroutine that the client started. One that has just signalled its end may take a moment.
func checkNoLeak(t *testing.T) {
	buffer := make([]byte, 1<<20)
	for deadline := time.Now().Add(5 * time.Second); ; runtime.Gosched() {
		stacks := string(buffer[:runtime.Stack(buffer, true)])
		if !strings.Contains(stacks, "created by github.com/sidecall/sidecall/sdk/go.(*") {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("a goroutine outlived its loop:\n%s", stacks)
		}
	}
}

func (f *fake) Subscribe(ctx context.Context, request *pb.SubscribeRequest, stream *connect.ServerStream[pb.Update]) error {
	if f.subscribe != nil {
		return f.subscribe(ctx, request, stream)
	}
	for {
		select {
		case update := <-f.updates:
			if err := stream.Send(update); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (f *fake) Poll(context.Context, *pb.PollRequest) (*pb.PollResponse, error) {
	select {
	case update := <-f.updates:
		return &pb.PollResponse{Update: update}, nil
	default:
		return &pb.PollResponse{Update: &pb.Update{}}, nil
	}
}

func (f *fake) ListItems(_ context.Context, request *pb.ListItemsRequest) (*pb.ListItemsResponse, error) {
	return parse(f.pages[request.PageToken], &pb.ListItemsResponse{}), nil
}

// GetItem gives the text "abc", a letter at a time.
func (f *fake) GetItem(_ context.Context, request *pb.GetItemRequest) (*pb.GetItemResponse, error) {
	item := parse(message(int(request.ItemId), "COMPLETE", "abc"[request.Offset:request.Offset+1]), &pb.Item{})
	return &pb.GetItemResponse{Item: item, NextOffset: (request.Offset + 1) % 3}, nil
}

func (f *fake) ClaimToolCall(context.Context, *pb.ClaimToolCallRequest) (*pb.ClaimToolCallResponse, error) {
	return &pb.ClaimToolCallResponse{Cursor: 1 + f.claims.Add(1)}, nil
}

func (f *fake) DecideApproval(_ context.Context, request *pb.DecideApprovalRequest) (*pb.DecideApprovalResponse, error) {
	f.decision.Store(request)
	return &pb.DecideApprovalResponse{Cursor: 2}, nil
}

func (f *fake) SendMessage(_ context.Context, request *pb.SendMessageRequest) (*pb.SendMessageResponse, error) {
	f.messages <- request
	select {
	case err := <-f.refusals:
		return nil, err
	default:
		return &pb.SendMessageResponse{SessionId: "s", Cursor: f.sent.Load()}, nil
	}
}

func (f *fake) GetUser(ctx context.Context, _ *pb.GetUserRequest) (*pb.GetUserResponse, error) {
	info, _ := connect.CallInfoForHandlerContext(ctx)
	select {
	case err := <-f.refusals:
		return nil, err
	default:
		return &pb.GetUserResponse{UserTag: "tag of " + info.RequestHeader().Get("Authorization")}, nil
	}
}

func (f *fake) StopRun(_ context.Context, request *pb.StopRunRequest) (*pb.StopRunResponse, error) {
	f.stops <- request
	return &pb.StopRunResponse{Cursor: 2}, nil
}

func (f *fake) ReleaseToolCall(_ context.Context, request *pb.ReleaseToolCallRequest) (*pb.ReleaseToolCallResponse, error) {
	f.releases <- request
	return &pb.ReleaseToolCallResponse{}, nil
}

func (f *fake) SubmitToolResult(_ context.Context, request *pb.SubmitToolResultRequest) (*pb.SubmitToolResultResponse, error) {
	f.results <- request
	select {
	case err := <-f.refusals:
		return nil, err
	default:
		f.push(9, call("SUCCEEDED"), run("COMPLETED"))
		return &pb.SubmitToolResultResponse{Cursor: 9}, nil
	}
}

func (f *fake) push(cursor int, events ...string) { f.updates <- update(cursor, events...) }

func (f *fake) pushSnapshot(cursor int, fields string) {
	f.updates <- parse(fmt.Sprintf(`{"cursor": %d, "snapshot": {%s}}`, cursor, fields), &pb.Update{})
}

// expect reads the events to their end, calling each of react on every one.
func (f *fake) expect(want string, react ...func(*pb.Event)) {
	f.t.Helper()
	var got []string
	for event, err := range f.session.Events(f.ctx) {
		if err != nil {
			f.t.Fatalf("after %q: %v", got, err)
		}
		got = append(got, describe(event))
		for _, react := range react {
			react(event)
		}
	}
	if got := strings.Join(got, " "); got != want {
		f.t.Errorf("got events %q, want %q", got, want)
	}
}

func describe(event *pb.Event) string {
	switch {
	case event.GetDelta() != "":
		return "+" + event.GetDelta()
	case event.GetRemoval() != nil:
		return fmt.Sprint("-", event.GetRemoval().ItemIds)
	case event.GetHandoff() != nil:
		return event.GetHandoff().State.String()
	case event.GetTitle() != "":
		return "#" + event.GetTitle()
	case event.GetItem().GetFeedback() != nil:
		return event.GetItem().Feedback.Rating.String()
	case event.GetRun() != nil:
		return strings.TrimPrefix(event.GetRun().State.String(), "RUN_STATE_")
	case event.GetItem().GetToolCall() != nil:
		return strings.TrimPrefix(event.GetItem().GetToolCall().State.String(), "TOOL_CALL_STATE_")
	}
	return event.GetItem().GetMessage().GetText()
}

func update(cursor int, events ...string) *pb.Update {
	return parse(fmt.Sprintf(`{"cursor": %d, "events": [%s]}`, cursor, strings.Join(events, ",")), &pb.Update{})
}

func message(id int, state, text string) string {
	return fmt.Sprintf(`{"id": %d, "state": "ITEM_STATE_%s", "message": {"role": "ROLE_ASSISTANT", "text": %q}}`, id, state, text)
}

func call(state string) string {
	return fmt.Sprintf(`{"item": {"id": 1, "toolCall": {"callId": "c", "name": "tool", "mode": "TOOL_MODE_FRONTEND",
		"state": "TOOL_CALL_STATE_%s", "inputJson": "{\"itemId\": 7, \"addedLater\": true}"}}}`, state)
}

func run(state string) string { return fmt.Sprintf(`{"run": {"state": "RUN_STATE_%s"}}`, state) }

func parse[M proto.Message](json string, message M) M {
	if err := protojson.Unmarshal([]byte(json), message); err != nil {
		panic(err)
	}
	return message
}
