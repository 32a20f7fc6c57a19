package sidecall

import (
	"context"
	"crypto/rand"
	"sync"

	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// A Session is one conversation. It is safe for concurrent use. A command returns once the server has stored it,
// and is tried a few times if the fault may pass. A refusal is a *connect.Error.
type Session struct {
	client     *Client
	agent, key string
	looping    sync.Mutex // Held by the one loop over the session's events.

	mu       sync.Mutex
	id       string
	awaited  uint32 // The cursor at which every command so far has taken effect.
	timeline timeline
}

// NewSession gives a session that its first message creates. The agent may be empty if the server has only one.
func (c *Client) NewSession(agent string) *Session {
	return &Session{client: c, agent: agent, key: rand.Text(), timeline: newTimeline(c.textDeltas)}
}

// Session gives a session that exists. Its events begin with its history.
func (c *Client) Session(id string) *Session {
	return &Session{client: c, id: id, timeline: newTimeline(c.textDeltas)}
}

// ID is empty until the session exists.
func (s *Session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

// Send adds a message from the user.
func (s *Session) Send(ctx context.Context, text string) error {
	return command(ctx, s, s.client.Stub.SendMessage, &sidecallv1.SendMessageRequest{
		SessionId: s.ID(), SessionKey: s.key, Agent: s.agent, Text: text,
		RequestId: rand.Text(), ClientId: s.client.id, Manifest: s.client.manifest,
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
	return command(ctx, s, s.client.Stub.DecideApproval, &sidecallv1.DecideApprovalRequest{
		SessionId: s.ID(), CallId: callID, Approved: &approved, Reason: reason,
		RequestId: rand.Text(), ClientId: s.client.id, Manifest: s.client.manifest,
	})
}

// Answer gives a human tool or a form its result, which is encoded as a handler's is.
func (s *Session) Answer(ctx context.Context, callID string, result any) error {
	json, err := encode(result)
	if err != nil {
		return err
	}
	return command(ctx, s, s.client.Stub.SubmitToolResult, &sidecallv1.SubmitToolResultRequest{
		SessionId: s.ID(), CallId: callID, Outcome: &sidecallv1.SubmitToolResultRequest_Json{Json: json},
		RequestId: rand.Text(), ClientId: s.client.id, Manifest: s.client.manifest,
	})
}

// Stop ends the run. Leaving a loop over the events does not.
func (s *Session) Stop(ctx context.Context) error {
	return command(ctx, s, s.client.Stub.StopRun, &sidecallv1.StopRunRequest{SessionId: s.ID(), RequestId: rand.Text()})
}

func command[Request any, Response interface{ GetCursor() uint32 }](
	ctx context.Context, s *Session, rpc func(context.Context, Request) (Response, error), request Request,
) error {
	response, err := retry(ctx, briefly, rpc, request)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sent, ok := any(response).(*sidecallv1.SendMessageResponse); ok {
		s.id = sent.SessionId
	}
	s.awaited = max(s.awaited, response.GetCursor())
	return nil
}
