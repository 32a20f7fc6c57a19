package sidecall

import (
	"context"
	"crypto/rand"
	"sync"

	"connectrpc.com/connect"
	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// A Session is one conversation. It is safe for concurrent use. A command returns once the server has stored it,
// and is tried a few times if the fault may pass. A refusal is a *connect.Error.
type Session struct {
	client     *Client
	agent, key string
	looping    sync.Mutex    // Held by the one loop over the session's events.
	turn       chan struct{} // Full while a command is on its way.

	mu          sync.Mutex
	id          string
	awaited     uint32 // The cursor at which every command so far has taken effect.
	stale       bool   // A command's cursor went back: the database has been restored, and only a snapshot can be trusted.
	timeline    timeline
	undelivered []func(context.Context) error // Results that the last loop left for the next.
}

// NewSession gives a session that its first message creates. The agent may be empty if the server has only one.
func (c *Client) NewSession(agent string) *Session {
	return &Session{client: c, agent: agent, key: rand.Text(), turn: make(chan struct{}, 1), timeline: newTimeline(c.textDeltas)}
}

// Session gives a session that exists. Its events begin with its history.
func (c *Client) Session(id string) *Session {
	return &Session{client: c, id: id, turn: make(chan struct{}, 1), timeline: newTimeline(c.textDeltas)}
}

// ID is empty until the session exists.
func (s *Session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

// Send adds a message from the user.
func (s *Session) Send(ctx context.Context, text string) error {
	return s.inTurn(ctx, func(id string) (acknowledgement, error) {
		return retry(ctx, briefly, s.client.Stub.SendMessage, &sidecallv1.SendMessageRequest{
			SessionId: id, SessionKey: s.key, Agent: s.agent, Text: text,
			RequestId: rand.Text(), ClientId: s.client.id, Manifest: s.client.manifest,
		})
	})
}

// Approve lets a call run.
func (s *Session) Approve(ctx context.Context, callID string) error {
	return s.decide(ctx, callID, true, "")
}

// Deny keeps a call from running. The model reads the reason, which may be empty.
func (s *Session) Deny(ctx context.Context, callID, reason string) error {
	return s.decide(ctx, callID, false, reason)
}

func (s *Session) decide(ctx context.Context, callID string, approved bool, reason string) error {
	return s.inTurn(ctx, func(id string) (acknowledgement, error) {
		return retry(ctx, briefly, s.client.Stub.DecideApproval, &sidecallv1.DecideApprovalRequest{
			SessionId: id, CallId: callID, Approved: &approved, Reason: reason,
			RequestId: rand.Text(), ClientId: s.client.id, Manifest: s.client.manifest,
		})
	})
}

// Answer gives a human tool or a form its result, which is encoded as a handler's is.
func (s *Session) Answer(ctx context.Context, callID string, result any) error {
	json, err := encode(result)
	if err != nil {
		return err
	}
	return s.inTurn(ctx, func(id string) (acknowledgement, error) {
		return retry(ctx, briefly, s.client.Stub.SubmitToolResult, &sidecallv1.SubmitToolResultRequest{
			SessionId: id, CallId: callID, Outcome: &sidecallv1.SubmitToolResultRequest_Json{Json: json},
			RequestId: rand.Text(), ClientId: s.client.id, Manifest: s.client.manifest,
		})
	})
}

// Stop ends the run, after the commands that are on their way. Leaving a loop over the events does not.
func (s *Session) Stop(ctx context.Context) error {
	return s.inTurn(ctx, func(id string) (acknowledgement, error) {
		if id == "" {
			// A first message may be stored although its Send failed or was cancelled.
			found, err := retry(ctx, briefly, s.client.Stub.GetSession, &sidecallv1.GetSessionRequest{SessionKey: s.key, Agent: s.agent})
			if connect.CodeOf(err) == connect.CodeNotFound && connect.IsWireError(err) {
				return found.GetSession(), nil
			} else if err != nil {
				return nil, err
			}
			id = found.GetSession().GetId()
			s.mu.Lock()
			s.id = id
			s.mu.Unlock()
		}
		return retry(ctx, briefly, s.client.Stub.StopRun, &sidecallv1.StopRunRequest{SessionId: id, RequestId: rand.Text()})
	})
}

type acknowledgement interface{ GetCursor() uint32 }

// inTurn sends one command at a time, so that a retry cannot land after a later command.
func (s *Session) inTurn(ctx context.Context, send func(id string) (acknowledgement, error)) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	s.mu.Lock()
	id, reached := s.id, max(s.awaited, s.timeline.cursor)
	s.mu.Unlock()
	response, err := send(id)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sent, ok := response.(*sidecallv1.SendMessageResponse); ok {
		s.id = sent.SessionId
	}
	s.awaited = response.GetCursor()
	s.stale = s.stale || s.awaited < reached
	return nil
}
