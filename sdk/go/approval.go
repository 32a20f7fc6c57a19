package sidecall

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// ApproveOptions says what goes with an approval. The call's Terms say what it allows.
type ApproveOptions struct {
	// Input has new values for editable members of the call's input, by their JSON names. Nil clears one.
	Input map[string]any
	// Remember lets later calls like this one run without asking. The Stub's RevokeGrant takes that back.
	Remember sidecallv1.GrantScope
}

// Approve lets a call run.
func (s *Session) Approve(ctx context.Context, callID string) error {
	return s.ApproveWith(ctx, callID, ApproveOptions{})
}

// ApproveWith is [Session.Approve] with an edit or a grant. If the server refuses either, the call still waits.
func (s *Session) ApproveWith(ctx context.Context, callID string, options ApproveOptions) error {
	request := &sidecallv1.DecideApprovalRequest{CallId: callID, Remember: options.Remember}
	if len(options.Input) > 0 {
		inputJSON, err := json.Marshal(options.Input)
		if err != nil {
			return fmt.Errorf("sidecall: input: %w", err)
		}
		request.InputJson = string(inputJSON)
	}
	return s.decide(ctx, true, request)
}

// Deny keeps a call from running. The model reads the reason, which may be empty.
func (s *Session) Deny(ctx context.Context, callID, reason string) error {
	return s.decide(ctx, false, &sidecallv1.DecideApprovalRequest{CallId: callID, Reason: reason})
}

func (s *Session) decide(ctx context.Context, approved bool, request *sidecallv1.DecideApprovalRequest) error {
	return s.command(ctx, decisionKind, func(ctx context.Context, givesUp patience) (acknowledgement, error) {
		request.SessionId, request.Approved = s.ID(), &approved
		request.RequestId, request.ClientId, request.Manifest = rand.Text(), s.client.id, s.client.manifest
		return retry(ctx, givesUp, s.client.Stub.DecideApproval, request)
	})
}
