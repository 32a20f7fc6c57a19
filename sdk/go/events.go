package sidecall

import (
	"context"
	"errors"
	"iter"

	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// Events gives what is new since the last loop: whole items, removals, runs, titles and handoffs. Do not modify them.
// It runs the client's tools meanwhile, and ends when the run has ended or waits for a person.
//
// An error is the last thing that it gives: the server's refusal, or the end of ctx, which also cancels the handlers.
// Breaking out waits for the handlers that have started, and for their results to be delivered.
func (s *Session) Events(ctx context.Context) iter.Seq2[*sidecallv1.Event, error] {
	return s.events(ctx, true)
}

// Follow is like [Session.Events], but goes on from run to run.
func (s *Session) Follow(ctx context.Context) iter.Seq2[*sidecallv1.Event, error] {
	return s.events(ctx, false)
}

func (s *Session) events(ctx context.Context, untilIdle bool) iter.Seq2[*sidecallv1.Event, error] {
	return func(yield func(*sidecallv1.Event, error) bool) {
		if !s.looping.TryLock() {
			yield(nil, errors.New("sidecall: another loop is reading this session's events"))
			return
		}
		defer s.looping.Unlock()
		ctx, fail := context.WithCancelCause(ctx)
		tools := newRunner(s, fail)
		undelivered := s.undelivered
		s.undelivered = nil
		for _, deliver := range undelivered {
			tools.start(func() error { return deliver(ctx) })
		}
		updated, followed := make(chan struct{}, 1), make(chan struct{})
		// Following has a goroutine of its own, so that a slow loop body holds up no tool and hides no stop.
		go func() {
			defer close(followed)
			fail(s.follow(ctx, func() {
				tools.sync(ctx)
				select {
				case updated <- struct{}{}:
				default:
				}
			}))
		}()
		defer func() {
			tools.drain()
			fail(nil)
			<-followed
		}()

		for current := false; ; {
			event, idle := s.next()
			if event != nil {
				if !yield(event, nil) {
					return
				}
				continue
			}
			if untilIdle && current && idle {
				return
			}
			select {
			case <-updated:
				current = true
			case <-ctx.Done():
				yield(nil, context.Cause(ctx))
				return
			}
		}
	}
}

// next takes the oldest unread event. If there is none, it says whether this client has nothing to wait for.
func (s *Session) next() (event *sidecallv1.Event, idle bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &s.timeline
	if len(t.unread) > 0 {
		event, t.unread = t.unread[0], t.unread[1:]
		return event, false
	}
	return nil, !s.stale && t.cursor >= s.awaited && !t.isBusy() && len(s.runnable()) == 0
}
