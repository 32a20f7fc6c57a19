// The Go client's adapter for the conformance runner. docs/conformance.md says what it must do.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"

	"connectrpc.com/connect"
	pb "github.com/sidecall/sidecall/gen/go/sidecall/conformance/v1"
	sidecall "github.com/sidecall/sidecall/sdk/go"
	"google.golang.org/protobuf/encoding/protojson"
)

func main() {
	var session *sidecall.Session
	var following sync.Once
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var command pb.Command
		if err := protojson.Unmarshal(lines.Bytes(), &command); err != nil {
			log.Fatal(err)
		}
		if command.GetOpen() != nil {
			session = open(command.GetOpen())
		}
		// The next command must not overtake this one on its way into the client.
		entered := make(chan struct{})
		ctx := &watchedContext{context.Background(), sync.OnceFunc(func() { close(entered) })}
		go func() {
			defer ctx.onUse()
			err := perform(ctx, session, &command)
			done := &pb.Done{Id: command.Id, ErrorCode: codeOf(err), ErrorReason: sidecall.Reason(err)}
			report(&pb.Report{Kind: &pb.Report_Done{Done: done}})
			if session.ID() != "" {
				following.Do(func() { go follow(context.Background(), session) })
			}
		}()
		<-entered
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}

// A watchedContext tells when the client first looks at it, which it does while it gives the command its place.
type watchedContext struct {
	context.Context
	onUse func()
}

func (c *watchedContext) Done() <-chan struct{} {
	c.onUse()
	return c.Context.Done()
}

func perform(ctx context.Context, session *sidecall.Session, command *pb.Command) error {
	switch kind := command.Kind.(type) {
	case *pb.Command_Send:
		return session.Send(ctx, kind.Send)
	case *pb.Command_Decide:
		if kind.Decide.Approved {
			return session.Approve(ctx, kind.Decide.CallId)
		}
		return session.Deny(ctx, kind.Decide.CallId, kind.Decide.Reason)
	case *pb.Command_Answer:
		return session.Answer(ctx, kind.Answer.CallId, kind.Answer.Result)
	case *pb.Command_Stop:
		return session.Stop(ctx)
	}
	return nil
}

func open(open *pb.Open) *sidecall.Session {
	config := sidecall.Config{Tools: tools, TextDeltas: open.Deltas, Headers: func(context.Context) (http.Header, error) {
		return http.Header{"Authorization": {open.Authorization}}, nil
	}}
	var options []connect.ClientOption
	switch open.Protocol {
	case pb.Protocol_PROTOCOL_CONNECT_JSON:
		options = append(options, connect.WithProtoJSON())
	case pb.Protocol_PROTOCOL_GRPC:
		options = append(options, connect.WithGRPC())
		var protocols http.Protocols
		protocols.SetUnencryptedHTTP2(true)
		config.HTTPClient = &http.Client{Transport: &http.Transport{Protocols: &protocols}}
	}
	client := sidecall.NewClient(open.BaseUrl, config, options...)
	if open.SessionId != "" {
		return client.Session(open.SessionId)
	}
	return client.NewSession("")
}

func follow(ctx context.Context, session *sidecall.Session) {
	for event, err := range session.Follow(ctx) {
		if err != nil {
			report(&pb.Report{Kind: &pb.Report_FollowError{FollowError: codeOf(err)}})
		} else {
			report(&pb.Report{Kind: &pb.Report_Event{Event: event}})
		}
	}
}

var tools = []sidecall.Tool{
	tool("echo", func(_ context.Context, text string) (string, error) { return text, nil }),
	tool("guarded", func(_ context.Context, text string) (string, error) { return text, nil }),
	tool("fail", func(_ context.Context, text string) (string, error) { return "", errors.New(text) }),
	tool("flood", func(_ context.Context, text string) (string, error) { return strings.Repeat(text, 3_000_000), nil }),
	tool("hang", func(ctx context.Context, text string) (string, error) {
		<-ctx.Done()
		report(&pb.Report{Kind: &pb.Report_HandlerAborted{HandlerAborted: handlerRun(ctx, text)}})
		return "", ctx.Err()
	}),
	sidecall.Human("ask"),
}

func tool(name string, handle func(context.Context, string) (string, error)) sidecall.Tool {
	return sidecall.Frontend(name, func(ctx context.Context, input *pb.Payload) (*pb.Payload, error) {
		report(&pb.Report{Kind: &pb.Report_HandlerStarted{HandlerStarted: handlerRun(ctx, input.Text)}})
		text, err := handle(ctx, input.Text)
		return &pb.Payload{Text: text}, err
	})
}

func handlerRun(ctx context.Context, text string) *pb.HandlerRun {
	return &pb.HandlerRun{CallId: sidecall.CallID(ctx), Input: &pb.Payload{Text: text}}
}

// report needs no lock, because os.Stdout finishes one write before it begins the next.
func report(report *pb.Report) {
	line, err := protojson.Marshal(report)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", line)
}

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	return connect.CodeOf(err).String()
}
