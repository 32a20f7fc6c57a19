package sidecall

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
	"google.golang.org/protobuf/proto"
)

// A Session is one conversation. It is safe for concurrent use. A command returns once the server has stored it,
// and is tried a few times if the fault may pass, or for as long as a later message waits for it.
// A refusal is a *connect.Error, which may have a [Reason].
type Session struct {
	client     *Client
	agent, key string
	looping    sync.Mutex // Held by the one loop over the session's events.
	line       line

	mu          sync.Mutex
	id          string
	userTag     string
	sent        []string // The request ids of the latest messages that have left, whatever came of them.
	watching    bool     // A loop is keeping the timeline current.
	awaited     uint32   // The cursor at which every command so far has taken effect.
	stale       bool     // A command's cursor went back: the database has been restored, and only a snapshot can be trusted.
	timeline    timeline
	undelivered []func(context.Context) error // Results that the last loop left for the next.
}

// NewSession gives a session that its first message creates. The agent may be empty if the server has only one.
func (c *Client) NewSession(agent string) *Session {
	return &Session{client: c, agent: agent, key: rand.Text(), timeline: newTimeline(c.textDeltas)}
}

// Session gives a session that exists. Its events begin with its history.
func (c *Client) Session(id string) *Session {
	return &Session{client: c, id: id, timeline: newTimeline(c.textDeltas)}
}

// ID is empty until a message has been acknowledged, or a loop has found the session.
func (s *Session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

// Send adds a message from the user, after every command that was called before it. It waits for room in a full queue.
// If ctx ends first, the message gives up its place and is not tried again, but a try that has left may be stored.
func (s *Session) Send(ctx context.Context, text string) error {
	return s.send(ctx, text, "")
}

// SendWithMetadata is [Session.Send] with a value that [json.Marshal] makes an object of up to 4 kB. The agent's
// functions on the server read it, and the model does not.
func (s *Session) SendWithMetadata(ctx context.Context, text string, metadata any) error {
	metadataJSON, err := json.Marshal(metadata)
	if err != nil {
		return fmt.Errorf("sidecall: metadata: %w", err)
	}
	return s.send(ctx, text, string(metadataJSON))
}

func (s *Session) send(ctx context.Context, text, metadataJSON string) error {
	return s.command(ctx, messageKind, func(ctx context.Context, givesUp patience) (acknowledgement, error) {
		if err := s.learnUser(ctx, givesUp); err != nil {
			return nil, err
		}
		s.mu.Lock()
		request := &sidecallv1.SendMessageRequest{
			SessionId: s.id, SessionKey: s.key, Agent: s.agent, UserTag: s.userTag, Text: text,
			RequestId: rand.Text(), ClientId: s.client.id, Manifest: s.client.manifest, MetadataJson: metadataJSON,
		}
		s.sent = newest(append(s.sent, request.RequestId))
		s.mu.Unlock()
		return retry(ctx, givesUp, s.client.Stub.SendMessage, request)
	})
}

// learnUser ties a new session to the user who began it, or a retry with other credentials would create it for
// someone else. A session's id needs no tag, because the server finds it only for its owner.
func (s *Session) learnUser(ctx context.Context, givesUp patience) error {
	s.mu.Lock()
	isTied := s.id != "" || s.userTag != ""
	s.mu.Unlock()
	if isTied {
		return nil
	}
	user, err := retry(withFirstHeaders(ctx), givesUp, s.client.Stub.GetUser, &sidecallv1.GetUserRequest{})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.userTag = user.GetUserTag()
	return err
}

// Answer gives a human tool or a form its result, which is encoded as a handler's is.
func (s *Session) Answer(ctx context.Context, callID string, result any) error {
	json, err := encode(result)
	if err != nil {
		return err
	}
	return s.command(ctx, decisionKind, func(ctx context.Context, givesUp patience) (acknowledgement, error) {
		return retry(ctx, givesUp, s.client.Stub.SubmitToolResult, &sidecallv1.SubmitToolResultRequest{
			SessionId: s.ID(), CallId: callID, Outcome: &sidecallv1.SubmitToolResultRequest_Json{Json: json},
			RequestId: rand.Text(), ClientId: s.client.id, Manifest: s.client.manifest,
		})
	})
}

// Stop ends the run that this session has seen or begun, and no later one. It goes at once, and withdraws the
// messages that are queued, waiting or on their way. Leaving a loop over the events does not end the run.
func (s *Session) Stop(ctx context.Context) error {
	return s.command(ctx, stopKind, func(ctx context.Context, givesUp patience) (acknowledgement, error) {
		s.mu.Lock()
		ids := newest(s.timeline.unanswered(s.sent))
		request := &sidecallv1.StopRunRequest{
			SessionId: s.id, SessionKey: s.key, Agent: s.agent, UserTag: s.userTag,
			RequestId: rand.Text(), WithdrawnRequestIds: ids,
		}
		// A caller who is not watching, and knows of no run, can only mean whatever is running.
		if s.watching || s.timeline.isActive() || len(ids) > 0 {
			request.TurnId = proto.Uint32(s.timeline.run.GetTurnId())
		}
		s.mu.Unlock()
		stopped, err := retry(ctx, givesUp, s.client.Stub.StopRun, request)
		s.mu.Lock()
		defer s.mu.Unlock()
		if err == nil {
			s.sent = slices.DeleteFunc(s.sent, func(id string) bool { return slices.Contains(ids, id) })
		}
		return stopped, err
	})
}

// newest keeps as many request ids as one Stop can name, which is more than a run and its queue can hold.
func newest(ids []string) []string { return ids[max(0, len(ids)-64):] }

type acknowledgement interface{ GetCursor() uint32 }

// command sends a command in its turn, and notes where the log will show it.
func (s *Session) command(ctx context.Context, kind kind, send func(context.Context, patience) (acknowledgement, error)) error {
	return s.line.inTurn(ctx, kind, func(ctx context.Context, givesUp patience) error {
		s.mu.Lock()
		reached := max(s.awaited, s.timeline.cursor)
		s.mu.Unlock()
		response, err := send(ctx, givesUp)
		if err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if sent, ok := response.(*sidecallv1.SendMessageResponse); ok {
			s.id = sent.SessionId
		}
		if response.GetCursor() < reached {
			s.stale, s.awaited = true, 0
		}
		s.awaited = max(s.awaited, response.GetCursor())
		return nil
	})
}
