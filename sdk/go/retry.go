package sidecall

import (
	"context"
	"math/rand/v2"
	"time"
)

const attemptTimeout = 20 * time.Second

// A patience says whether to give a request up after this error.
type patience func(err error, failures int) bool

// briefly is for a caller who waits: it gives up after a few tries.
func briefly(err error, failures int) bool { return failures >= 6 || !mayPass(err) }

// persistently is for work that nobody would try again: it gives up only when the server says no.
func persistently(err error, _ int) bool { return isRefusal(err) }

// retry sends the very same request each time, so that its id makes a repeat harmless.
func retry[Request, Response any](
	ctx context.Context,
	givesUp patience,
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
