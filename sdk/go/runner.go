package sidecall

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math"
	"sync"
	"time"

	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// releaseTimeout bounds how long the end of a loop waits to give a claim back.
const releaseTimeout = 2 * time.Second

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

// runnable gives the items whose calls wait for this client to run or decline them. The caller holds the mutex.
func (s *Session) runnable() (items []*sidecallv1.Item) {
	for _, item := range s.timeline.items {
		call := item.GetToolCall()
		if call.GetState() != sidecallv1.ToolCallState_TOOL_CALL_STATE_REQUESTED || call.Mode != sidecallv1.ToolMode_TOOL_MODE_FRONTEND {
			continue
		}
		// This client declares no scope, so it may run no call that has one.
		if call.Scope == "" && s.client.handlers[call.Name] != nil || call.Scope != "" && s.timeline.run.GetClientId() == s.client.id {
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

// pause is false if the call ends, or the runner drains, before the time is up.
func (r *runner) pause(callCtx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-callCtx.Done():
	case <-r.draining.Done():
	}
	return false
}

func (r *runner) run(ctx, callCtx context.Context, call *sidecallv1.ToolCall, attempt *attempt, ours bool) error {
	s := r.session
	if call.Scope != "" {
		err := r.decline(callCtx, call)
		r.noteOutcome(ctx, attempt, 0)
		return err
	}
	if !ours && !r.pause(callCtx, s.client.headStart) {
		return nil
	}
	claim, cursor, err := r.claim(callCtx, call)
	for errors.Is(err, errWithdrawn) { // The Stop may fail, or be meant for another run.
		claim, cursor, err = r.claim(callCtx, call)
	}
	r.noteOutcome(ctx, attempt, cursor)
	if err != nil {
		return err
	}
	if callCtx.Err() != nil {
		r.release(callCtx, claim)
		return nil
	}
	result, failure := s.client.handlers[call.Name](callCtx, call.InputJson)
	if callCtx.Err() != nil {
		return nil
	}
	return s.deliver(ctx, claim, result, failure)
}

// noteOutcome takes the cursor of a grant. With none, the call is tried again if it is on offer after the next change.
func (r *runner) noteOutcome(ctx context.Context, attempt *attempt, cursor uint32) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	attempt.cursor = cmp.Or(cursor, r.session.timeline.cursor+1)
	r.sync(ctx)
}

// claim waits for any Stop that is on its way. If it fails after a request that the server may grant, it releases that.
func (r *runner) claim(ctx context.Context, call *sidecallv1.ToolCall) (claim *sidecallv1.ClaimToolCallRequest, cursor uint32, err error) {
	s := r.session
	claim = &sidecallv1.ClaimToolCallRequest{SessionId: s.ID(), CallId: call.CallId, ClaimId: rand.Text()}
	mayHold := false
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	defer context.AfterFunc(r.draining, stopWaiting)()
	err = s.line.inTurn(waiting, claimKind, func(ctx context.Context, _ patience) error {
		granted, err := retry(ctx, persistently, s.client.Stub.ClaimToolCall, claim)
		cursor, mayHold = granted.GetCursor(), !isRefusal(err) || isLockedOut(err)
		return cmp.Or(err, ctx.Err())
	})
	if err != nil && mayHold {
		r.release(ctx, claim)
	}
	return claim, cursor, err
}

// release puts the call on offer again, where otherwise its outcome would become unknown. It outlasts ctx, briefly.
func (r *runner) release(ctx context.Context, claim *sidecallv1.ClaimToolCallRequest) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	request := &sidecallv1.ReleaseToolCallRequest{SessionId: claim.SessionId, CallId: claim.CallId, ClaimId: claim.ClaimId}
	_, _ = retry(ctx, briefly, r.session.client.Stub.ReleaseToolCall, request)
}

// decline leaves a call to the page in whose scope it was made. If that page does not take it, the model is told.
func (r *runner) decline(ctx context.Context, call *sidecallv1.ToolCall) error {
	s := r.session
	if !r.pause(ctx, s.client.scopeWait) {
		return nil
	}
	return s.line.inTurn(ctx, resultKind, func(ctx context.Context, _ patience) error {
		return s.submit(ctx, &sidecallv1.SubmitToolResultRequest{
			SessionId: s.ID(), CallId: call.CallId, Outcome: &sidecallv1.SubmitToolResultRequest_PageMoved{PageMoved: true},
			RequestId: rand.Text(), ClientId: s.client.id, Manifest: s.client.manifest,
		})
	})
}
