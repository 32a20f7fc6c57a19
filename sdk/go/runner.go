package sidecall

import (
	"cmp"
	"context"
	"crypto/rand"
	"math"
	"sync"
	"time"

	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// A runner runs frontend calls for one loop over the events, each only under a claim that the server has granted.
type runner struct {
	session    *Session
	fail       func(error)
	attempts   map[string]*attempt // By call id. Guarded by the session's mutex.
	draining   context.Context     // Ends when no more calls are taken.
	stopTaking context.CancelFunc
	running    sync.WaitGroup
}

type attempt struct {
	itemID uint32
	cancel context.CancelFunc
	cursor uint32 // From here on, the timeline shows what came of the claim.
}

func newRunner(session *Session, fail func(error)) *runner {
	draining, stopTaking := context.WithCancel(context.Background())
	return &runner{session: session, fail: fail, attempts: map[string]*attempt{}, draining: draining, stopTaking: stopTaking}
}

// runnable gives the items whose calls wait for a handler that this client has. The caller holds the mutex.
func (s *Session) runnable() (items []*sidecallv1.Item) {
	for _, item := range s.timeline.items {
		call := item.GetToolCall()
		if call.GetState() == sidecallv1.ToolCallState_TOOL_CALL_STATE_REQUESTED &&
			call.Mode == sidecallv1.ToolMode_TOOL_MODE_FRONTEND && s.client.handlers[call.Name] != nil {
			items = append(items, item)
		}
	}
	return items
}

// sync cancels the calls that are over, and starts those that are newly requested. The caller holds the mutex.
func (r *runner) sync(ctx context.Context) {
	t := &r.session.timeline
	for id, attempt := range r.attempts {
		call := t.items[attempt.itemID].GetToolCall()
		state := call.GetState()
		unchanged := state == sidecallv1.ToolCallState_TOOL_CALL_STATE_REQUESTED && t.cursor < attempt.cursor
		if call.GetCallId() != id || !unchanged && state != sidecallv1.ToolCallState_TOOL_CALL_STATE_EXECUTING {
			attempt.cancel()
			delete(r.attempts, id)
		}
	}
	for _, item := range r.session.runnable() {
		call := item.GetToolCall()
		if r.attempts[call.CallId] != nil || r.draining.Err() != nil {
			continue
		}
		callCtx, cancel := context.WithCancel(context.WithValue(ctx, callIDKey{}, call.CallId))
		attempt := &attempt{itemID: item.Id, cancel: cancel, cursor: math.MaxUint32}
		r.attempts[call.CallId] = attempt
		ours := t.run.GetClientId() == r.session.client.id
		r.start(func() error {
			defer cancel()
			return r.run(ctx, callCtx, call, attempt, ours)
		})
	}
}

func (r *runner) start(work func() error) {
	r.running.Add(1)
	go func() {
		defer r.running.Done()
		// Losing a call to another client, or to a stop, is ordinary. Losing one's credentials is not.
		if err := work(); isLockedOut(err) {
			r.fail(err)
		}
	}()
}

// drain takes no more calls, and waits for those that are claimed.
func (r *runner) drain() {
	r.session.mu.Lock()
	r.stopTaking()
	r.session.mu.Unlock()
	r.running.Wait()
}

func (r *runner) run(ctx, callCtx context.Context, call *sidecallv1.ToolCall, attempt *attempt, ours bool) error {
	s := r.session
	if !ours {
		select {
		case <-time.After(s.client.headStart):
		case <-r.draining.Done():
			return nil
		}
	}
	claim := &sidecallv1.ClaimToolCallRequest{SessionId: s.ID(), CallId: call.CallId, ClaimId: rand.Text()}
	givesUp := func(err error, _ int) bool { return isRefusal(err) || r.draining.Err() != nil }
	granted, err := retry(callCtx, givesUp, s.client.Stub.ClaimToolCall, claim)
	s.mu.Lock()
	// After a refusal, try again if the call is on offer after the next change.
	attempt.cursor = cmp.Or(granted.GetCursor(), s.timeline.cursor+1)
	r.sync(ctx)
	s.mu.Unlock()
	if err != nil || callCtx.Err() != nil {
		return err
	}
	result, failure := s.client.handlers[call.Name](callCtx, call.InputJson)
	if callCtx.Err() != nil {
		return nil
	}
	return s.deliver(ctx, claim, result, failure)
}
