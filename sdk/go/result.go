package sidecall

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// The protocol's limits. A body that is far past them is refused unread, perhaps by cutting the connection.
const (
	maxResultBytes = 256 << 10
	maxErrorBytes  = 8 << 10
)

// deliver sends what came of a handler until the server takes or refuses it, if need be in the next loop.
func (s *Session) deliver(ctx context.Context, claim *sidecallv1.ClaimToolCallRequest, result string, failure error) error {
	if len(result) > maxResultBytes {
		failure = unusable(fmt.Errorf("it is %d bytes, and the limit is %d", len(result), maxResultBytes))
	}
	request := &sidecallv1.SubmitToolResultRequest{
		SessionId: claim.SessionId, CallId: claim.CallId, ClaimId: claim.ClaimId,
		Outcome:   &sidecallv1.SubmitToolResultRequest_Json{Json: result},
		RequestId: claim.ClaimId, ClientId: s.client.id, Manifest: s.client.manifest,
	}
	if failure != nil {
		request.Outcome = errorOutcome(failure)
	}
	err := s.line.inTurn(ctx, resultKind, func(ctx context.Context, _ patience) error {
		err := s.submit(ctx, request)
		if failure == nil && (isInvalid(err) || isTooLarge(err)) {
			request.Outcome = errorOutcome(unusable(err))
			return s.submit(ctx, request)
		}
		return err
	})
	if isLockedOut(err) || err != nil && ctx.Err() != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.undelivered = append(s.undelivered, func(ctx context.Context) error { return s.deliver(ctx, claim, result, failure) })
	}
	return err
}

// submit does not let a fault in the manifest cost the result.
func (s *Session) submit(ctx context.Context, request *sidecallv1.SubmitToolResultRequest) error {
	_, err := retry(ctx, persistently, s.client.Stub.SubmitToolResult, request)
	if Reason(err) == sidecallv1.ErrorReason_ERROR_REASON_INVALID_MANIFEST {
		request.Manifest = nil
		_, err = retry(ctx, persistently, s.client.Stub.SubmitToolResult, request)
	}
	return err
}

func errorOutcome(failure error) *sidecallv1.SubmitToolResultRequest_ErrorMessage {
	// Unlike Error, Sprint survives an error that is a nil pointer.
	message := cmp.Or(fmt.Sprint(failure), fmt.Sprintf("%T", failure))
	message = strings.ToValidUTF8(message[:min(len(message), maxErrorBytes)], "")
	return &sidecallv1.SubmitToolResultRequest_ErrorMessage{ErrorMessage: message}
}
