package sidecall

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"time"

	"connectrpc.com/connect"
)

const attemptTimeout = 20 * time.Second

// briefly is for a caller who waits: it gives up after a few tries.
func briefly(err error, failures int) bool { return failures >= 6 || !mayPass(err) }

// persistently is for work that nobody would try again: it gives up only when the server says no.
func persistently(err error, _ int) bool { return isRefusal(err) }

// retry sends the very same request each time, so that its id makes a repeat harmless.
func retry[Request, Response any](
	ctx context.Context,
	givesUp func(err error, failures int) bool,
	rpc func(context.Context, Request) (Response, error),
	request Request,
) (Response, error) {
	for failures := 1; ; failures++ {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		response, err := rpc(attempt, request)
		cancel()
		if err == nil || givesUp(err, failures) {
			return response, err
		}
		if !backOff(ctx, failures, err) {
			return response, ctx.Err()
		}
	}
}

// RetryAfter gives the wait that the server asked for when it refused a request for a rate limit, and otherwise 0.
func RetryAfter(err error) time.Duration {
	var refusal *connect.Error
	if !errors.As(err, &refusal) {
		return 0
	}
	seconds, _ := strconv.ParseUint(refusal.Meta().Get("Retry-After"), 10, 32)
	return time.Duration(seconds) * time.Second
}

// backOff waits as long as the server asked, and then for a time that doubles up to 10 s, with jitter so that clients
// do not all come back at once. It is false if ctx ends first.
func backOff(ctx context.Context, failures int, cause error) bool {
	limit := min(125*time.Millisecond<<min(failures, 7), 10*time.Second)
	select {
	case <-time.After(RetryAfter(cause) + limit/2 + rand.N(limit/2)):
		return true
	case <-ctx.Done():
		return false
	}
}

// isRefusal says whether the server has said no. A proxy's 404 has another code, and may end with the deploy.
func isRefusal(err error) bool {
	switch connect.CodeOf(err) {
	case connect.CodeNotFound, connect.CodeAlreadyExists, connect.CodeFailedPrecondition:
		return true
	}
	return isInvalid(err) || isLockedOut(err)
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

// mayPass says whether the same request might succeed in a moment.
func mayPass(err error) bool {
	switch connect.CodeOf(err) {
	case connect.CodeUnimplemented, connect.CodeResourceExhausted:
		return false
	}
	return !isRefusal(err)
}
