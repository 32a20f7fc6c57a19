package sidecall

import (
	"context"
	"errors"
	"time"

	"connectrpc.com/connect"
	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// follow keeps updates coming, through cuts, silence and proxies that buffer, until it is refused or ctx ends.
// It calls onUpdate with the mutex held.
func (s *Session) follow(ctx context.Context, onUpdate func()) error {
	var heard, polling bool
	for failures := 0; ; {
		attempt, cancel := context.WithCancel(ctx)
		watchdog := time.AfterFunc(s.client.firstUpdate, cancel)
		if polling {
			watchdog.Reset(s.client.silence)
		}
		answered, began := false, time.Now()
		s.mu.Lock()
		cursor, stored := s.timeline.cursor, s.awaited
		if s.stale {
			cursor = 0
		}
		s.mu.Unlock()
		err := s.read(attempt, cursor, polling, heard, func(update *sidecallv1.Update) error {
			answered = true
			watchdog.Stop()
			if err := s.addOlderPages(attempt, update.GetSnapshot()); err != nil {
				return err
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.stale && update.GetSnapshot() == nil {
				return errors.New("sidecall: the database has been restored")
			}
			// A restored database may never reach the cursor that it gave a command.
			wentBack := !s.stale && update.GetSnapshot() != nil && update.Cursor < s.timeline.cursor
			if wentBack || update.GetCaughtUp() && s.awaited == stored {
				s.awaited = min(s.awaited, update.Cursor)
			}
			heard, failures, s.stale = true, 0, false
			s.timeline.apply(update)
			onUpdate()
			watchdog.Reset(s.client.silence)
			return nil
		})
		// Every stream ends in time. One that ends at once is a failure, or a shutdown would cause a busy loop.
		if err != nil || !polling && time.Since(began) < time.Second {
			failures++
		}
		if !answered && attempt.Err() != nil {
			polling = !polling
		}
		watchdog.Stop()
		cancel()
		// A server that has never answered may be at another URL, which no retry would mend.
		if isRefusal(err) || !heard && connect.CodeOf(err) == connect.CodeUnimplemented {
			return err
		}
		if failures > 0 && !backOff(ctx, failures, err) {
			return ctx.Err()
		}
	}
}

// read reads one stream or poll to its end.
func (s *Session) read(ctx context.Context, cursor uint32, polling, wait bool, take func(*sidecallv1.Update) error) error {
	id, whole := s.ID(), !s.client.textDeltas
	if polling {
		request := &sidecallv1.PollRequest{SessionId: id, Cursor: cursor, WholeItems: whole, Wait: wait}
		response, err := s.client.Stub.Poll(ctx, request)
		if err != nil {
			return err
		}
		return take(response.Update)
	}
	stream, err := s.client.Stub.Subscribe(ctx, &sidecallv1.SubscribeRequest{SessionId: id, Cursor: cursor, WholeItems: whole})
	if err != nil {
		return err
	}
	defer stream.Close()
	for stream.Receive() {
		if err := take(stream.Msg()); err != nil {
			return err
		}
	}
	return stream.Err()
}

// addOlderPages completes a snapshot, so that a long absence skips no item.
func (s *Session) addOlderPages(ctx context.Context, snapshot *sidecallv1.Session) error {
	for token := snapshot.GetOlderPageToken(); token != ""; {
		request := &sidecallv1.ListItemsRequest{SessionId: snapshot.Id, PageSize: 200, PageToken: token}
		page, err := retry(ctx, persistently, s.client.Stub.ListItems, request)
		if err != nil {
			return err
		}
		snapshot.Items, token = append(page.Items, snapshot.Items...), page.OlderPageToken
	}
	return nil
}
