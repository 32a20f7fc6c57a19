package sidecall

import (
	"errors"
	"strconv"
	"time"

	"connectrpc.com/connect"
	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// Reason gives the cause of a refusal whose code alone does not say what to do, and otherwise 0.
func Reason(err error) sidecallv1.ErrorReason {
	var refused *connect.Error
	if errors.As(err, &refused) {
		for _, each := range refused.Details() {
			value, _ := each.Value()
			if detail, ok := value.(*sidecallv1.ErrorDetail); ok {
				return detail.Reason
			}
		}
	}
	return sidecallv1.ErrorReason_ERROR_REASON_UNSPECIFIED
}

// RetryAfter gives the wait that the server asked for when it refused a request for a rate limit, and otherwise 0.
func RetryAfter(err error) time.Duration {
	var refused *connect.Error
	if !errors.As(err, &refused) {
		return 0
	}
	seconds, _ := strconv.ParseUint(refused.Meta().Get("Retry-After"), 10, 32)
	return time.Duration(seconds) * time.Second
}

var errWithdrawn = errors.New("sidecall: Stop has withdrawn this message")

// refusal makes an error such as the server gives.
func refusal(code connect.Code, cause error, reason sidecallv1.ErrorReason) error {
	err := connect.NewError(code, cause)
	detail, _ := connect.NewErrorDetail(&sidecallv1.ErrorDetail{Reason: reason})
	err.AddDetail(detail)
	return err
}

// isRefusal says whether the server has said no. A proxy's 404 has another code, and may end with the deploy.
func isRefusal(err error) bool {
	switch connect.CodeOf(err) {
	case connect.CodeNotFound, connect.CodeAlreadyExists, connect.CodeFailedPrecondition:
		return true
	}
	return isInvalid(err) || isTooLarge(err) || isLockedOut(err)
}

// isLockedOut says whether the credentials or an interceptor are the trouble, rather than the request.
func isLockedOut(err error) bool {
	switch connect.CodeOf(err) {
	case connect.CodeNotFound, connect.CodeAlreadyExists, connect.CodeFailedPrecondition:
		return !connect.IsWireError(err)
	}
	return connect.CodeOf(err) == connect.CodeUnauthenticated || connect.CodeOf(err) == connect.CodePermissionDenied
}

// isInvalid checks who said so, because connect-go gives the same code to a response that is cut short.
func isInvalid(err error) bool {
	return connect.CodeOf(err) == connect.CodeInvalidArgument && connect.IsWireError(err)
}

// isTooLarge tells a request that will never fit from one that must wait, whose error has a reason or a Retry-After.
func isTooLarge(err error) bool {
	isWait := Reason(err) != sidecallv1.ErrorReason_ERROR_REASON_UNSPECIFIED || RetryAfter(err) > 0
	return connect.CodeOf(err) == connect.CodeResourceExhausted && connect.IsWireError(err) && !isWait
}

// mayPass says whether the same request might succeed in a moment.
func mayPass(err error) bool {
	switch connect.CodeOf(err) {
	case connect.CodeUnimplemented, connect.CodeResourceExhausted:
		return false
	}
	return !isRefusal(err)
}
