package sidecall

import (
	"context"
	"errors"
	"slices"
	"sync"

	"connectrpc.com/connect"
	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// A kind of request says which earlier requests it waits for, and whether a Stop withdraws it.
type kind int

const (
	messageKind  kind = iota
	decisionKind      // A person's approval, denial or answer.
	resultKind        // What came of a handler.
	claimKind
	stopKind
)

var waitsFor = map[kind][]kind{
	messageKind:  {messageKind, decisionKind, resultKind, stopKind},
	decisionKind: {decisionKind, stopKind},
	claimKind:    {stopKind},
}

// A line keeps one session's requests in order, so that a retry cannot land after a request that should follow it.
type line struct {
	mu     sync.Mutex
	places []*place
}

type place struct {
	kind   kind
	cancel context.CancelCauseFunc
	left   chan struct{}
}

// inTurn takes a place at once, and calls send when all that it waits for have left. A Stop may cancel send's context.
func (l *line) inTurn(ctx context.Context, kind kind, send func(context.Context, patience) error) error {
	ctx, own, ahead := l.join(ctx, kind)
	defer l.leave(own)
	for _, earlier := range ahead {
		select {
		case <-earlier.left:
		case <-ctx.Done():
		}
	}
	err := ctx.Err()
	if err == nil {
		err = send(ctx, func(err error, failures int) bool {
			// Giving up would let the message behind go first.
			outlastsOutage := mayPass(err) && l.holdsUpMessage(own)
			return briefly(err, failures) && !outlastsOutage && Reason(err) != sidecallv1.ErrorReason_ERROR_REASON_QUEUE_FULL
		})
	}
	if err != nil && errors.Is(context.Cause(ctx), errWithdrawn) {
		return refusal(connect.CodeFailedPrecondition, errWithdrawn, sidecallv1.ErrorReason_ERROR_REASON_WITHDRAWN)
	}
	return err
}

func (l *line) join(ctx context.Context, kind kind) (_ context.Context, own *place, ahead []*place) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, earlier := range l.places {
		if kind == stopKind && (earlier.kind == messageKind || earlier.kind == claimKind) {
			earlier.cancel(errWithdrawn)
		}
		if slices.Contains(waitsFor[kind], earlier.kind) {
			ahead = append(ahead, earlier)
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	own = &place{kind: kind, cancel: cancel, left: make(chan struct{})}
	l.places = append(l.places, own)
	return ctx, own, ahead
}

func (l *line) leave(own *place) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.places = slices.DeleteFunc(l.places, func(each *place) bool { return each == own })
	own.cancel(nil)
	close(own.left)
}

func (l *line) holdsUpMessage(own *place) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	behind := l.places[slices.Index(l.places, own)+1:]
	return slices.ContainsFunc(behind, func(later *place) bool { return later.kind == messageKind })
}
