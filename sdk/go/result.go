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
		// Unlike Error, Sprint survives an error that is a nil pointer.
		message := cmp.Or(fmt.Sprint(failure), fmt.Sprintf("%T", failure))
		message = strings.ToValidUTF8(message[:min(len(message), maxErrorBytes)], "")
		request.Outcome = &sidecallv1.SubmitToolResultRequest_ErrorMessage{ErrorMessage: message}
	}
	_, err := retry(ctx, persistently, s.client.Stub.SubmitToolResult, request)
	if failure == nil && isInvalid(err) {
		return s.deliver(ctx, claim, "", unusable(err))
	}
	if isLockedOut(err) || err != nil && ctx.Err() != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.undelivered = append(s.undelivered, func(ctx context.Context) error { return s.deliver(ctx, claim, result, failure) })
	}
	return err
}
