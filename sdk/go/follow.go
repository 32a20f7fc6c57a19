package sidecall

import (
	"context"
	"time"

	"connectrpc.com/connect"
	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// follow keeps updates coming, through cuts, silence and proxies that buffer, until it is refused or ctx ends.
func (s *Session) follow(ctx context.Context, onUpdate func(*sidecallv1.Update)) error {
	var heard, polling bool
	for failures := 0; ; {
		attempt, cancel := context.WithCancel(ctx)
		watchdog := time.AfterFunc(s.client.firstUpdate, cancel)
		if polling {
			watchdog.Reset(s.client.silence)
		}
		answered, began := false, time.Now()
		err := s.read(attempt, polling, heard, func(update *sidecallv1.Update) error {
			answered = true
			watchdog.Stop()
			if err := s.addOlderPages(attempt, update.GetSnapshot()); err != nil {
				return err
			}
			heard, failures = true, 0
			onUpdate(update)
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
func (s *Session) read(ctx context.Context, polling, wait bool, take func(*sidecallv1.Update) error) error {
	id, cursor, whole := s.ID(), s.timeline.cursor, !s.client.textDeltas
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
