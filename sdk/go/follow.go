package sidecall

import (
	"cmp"
	"context"
	"errors"
	"time"

	"connectrpc.com/connect"
	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
)

// follow keeps updates coming, through cuts, silence and proxies that buffer, until it is refused or ctx ends.
// It calls onUpdate with the mutex held.
func (s *Session) follow(ctx context.Context, onUpdate func()) error {
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watching = false
	}()
	var heard, polling bool
	for failures := 0; ; {
		attempt, cancel := context.WithCancel(ctx)
		watchdog := time.AfterFunc(s.client.firstUpdate, cancel)
		if polling {
			watchdog.Reset(s.client.silence)
		}
		answered, began := false, time.Now()
		s.mu.Lock()
		stored := s.awaited
		request := &sidecallv1.SubscribeRequest{
			SessionId: s.id, SessionKey: s.key, Agent: s.agent, WholeItems: !s.client.textDeltas,
			Cursor: s.timeline.cursor, Mark: s.timeline.mark,
		}
		if s.stale {
			request.Cursor = 0
		}
		s.mu.Unlock()
		err := s.read(attempt, request, polling, heard, func(update *sidecallv1.Update) error {
			answered = true
			watchdog.Stop()
			if err := s.complete(attempt, update.GetSnapshot()); err != nil {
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
			heard, failures, s.stale, s.watching = true, 0, false, true
			s.id = cmp.Or(s.id, update.GetSnapshot().GetId())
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
func (s *Session) read(ctx context.Context, request *sidecallv1.SubscribeRequest, polling, wait bool, take func(*sidecallv1.Update) error) error {
	if polling {
		response, err := s.client.Stub.Poll(ctx, &sidecallv1.PollRequest{
			SessionId: request.SessionId, SessionKey: request.SessionKey, Agent: request.Agent, WholeItems: request.WholeItems,
			Cursor: request.Cursor, Mark: request.Mark, Wait: wait,
		})
		if err != nil {
			return err
		}
		return take(response.Update)
	}
	stream, err := s.client.Stub.Subscribe(ctx, request)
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

// complete adds a snapshot's older pages, so that a long absence skips no item, and the rest of any abridged item.
func (s *Session) complete(ctx context.Context, snapshot *sidecallv1.Session) error {
	for token := snapshot.GetOlderPageToken(); token != ""; {
		request := &sidecallv1.ListItemsRequest{SessionId: snapshot.Id, PageSize: 200, PageToken: token}
		page, err := retry(ctx, persistently, s.client.Stub.ListItems, request)
		if err != nil {
			return err
		}
		snapshot.Items, token = append(page.Items, snapshot.Items...), page.OlderPageToken
	}
	for index, item := range snapshot.GetItems() {
		// The deltas that follow the snapshot would be in a later copy of a streaming item already.
		if !item.Abridged || item.State == sidecallv1.ItemState_ITEM_STATE_STREAMING {
			continue
		}
		whole, err := s.wholeItem(ctx, snapshot.Id, item.Id)
		if err == nil {
			snapshot.Items[index] = whole
		} else if connect.CodeOf(err) != connect.CodeInvalidArgument { // Or else it has been removed since.
			return err
		}
	}
	return nil
}

// wholeItem reads an item that was too big for one response.
func (s *Session) wholeItem(ctx context.Context, sessionID string, itemID uint32) (*sidecallv1.Item, error) {
	request := &sidecallv1.GetItemRequest{SessionId: sessionID, ItemId: itemID}
	for text := ""; ; {
		part, err := retry(ctx, persistently, s.client.Stub.GetItem, request)
		if err != nil {
			return nil, err
		}
		text += *textOf(part.Item)
		if request.Offset = part.NextOffset; request.Offset == 0 {
			*textOf(part.Item) = text
			return part.Item, nil
		}
	}
}
