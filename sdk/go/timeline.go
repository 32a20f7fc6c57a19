package sidecall

import (
	"cmp"
	"maps"
	"slices"

	sidecallv1 "github.com/sidecall/sidecall/gen/go/sidecall/v1"
	"google.golang.org/protobuf/proto"
)

// A timeline turns updates into news: it remembers enough to hand nothing out twice.
type timeline struct {
	textDeltas bool
	cursor     uint32
	mark       uint32
	items      map[uint32]*sidecallv1.Item
	run        *sidecallv1.Run
	title      string
	handoff    *sidecallv1.Handoff
	unread     []*sidecallv1.Event
}

func newTimeline(textDeltas bool) timeline {
	return timeline{textDeltas: textDeltas, items: map[uint32]*sidecallv1.Item{}}
}

// apply takes an update, whose snapshot, if it has one, must hold the older pages too.
func (t *timeline) apply(update *sidecallv1.Update) {
	if update.GetSnapshot() != nil {
		t.replace(update.Snapshot)
	} else if update.GetCursor() <= t.cursor {
		return
	}
	t.cursor, t.mark = update.Cursor, cmp.Or(update.Mark, t.mark)
	for _, event := range update.Events {
		switch kind := event.Kind.(type) {
		case *sidecallv1.Event_Item:
			t.put(kind.Item)
		case *sidecallv1.Event_Removal:
			t.remove(kind.Removal.ItemIds)
		case *sidecallv1.Event_Run:
			t.setRun(kind.Run)
		case *sidecallv1.Event_Title:
			t.setTitle(kind.Title)
		case *sidecallv1.Event_Handoff:
			t.setHandoff(kind.Handoff)
		case *sidecallv1.Event_Feedback:
			t.change(event.ItemId, func(item *sidecallv1.Item) {
				item.Feedback = kind.Feedback
				if kind.Feedback.Rating == sidecallv1.Rating_RATING_UNSPECIFIED {
					item.Feedback = nil
				}
			})
		case *sidecallv1.Event_Progress:
			t.change(event.ItemId, func(item *sidecallv1.Item) {
				if call := item.GetToolCall(); call != nil {
					call.Progress = kind.Progress
				}
			})
		case *sidecallv1.Event_Delta:
			t.change(event.ItemId, func(item *sidecallv1.Item) { *textOf(item) += kind.Delta })
		case *sidecallv1.Event_End:
			t.change(event.ItemId, func(item *sidecallv1.Item) { item.State = kind.End })
		}
	}
}

func (t *timeline) replace(snapshot *sidecallv1.Session) {
	items := map[uint32]*sidecallv1.Item{}
	for _, item := range snapshot.Items {
		items[item.Id] = item
	}
	t.remove(slices.DeleteFunc(slices.Sorted(maps.Keys(t.items)), func(id uint32) bool { return items[id] != nil }))
	for _, id := range slices.Sorted(maps.Keys(items)) {
		t.put(items[id])
	}
	t.setTitle(snapshot.Title)
	t.setHandoff(snapshot.Handoff)
	t.setRun(snapshot.Run)
}

// isBusy says whether the server has work in progress. A backend tool that has asked a question waits for a person.
func (t *timeline) isBusy() bool {
	questions := 0
	for _, item := range t.items {
		switch call := item.GetToolCall(); {
		case call.GetForm() != nil && call.State == sidecallv1.ToolCallState_TOOL_CALL_STATE_REQUESTED:
			questions++
		case call.GetBackground() && call.AwaitsAnswer && call.State == sidecallv1.ToolCallState_TOOL_CALL_STATE_EXECUTING:
			questions-- // The run does not wait for a background call's question.
		}
	}
	if questions > 0 {
		return false
	}
	state := t.run.GetState()
	// There has been no run if Stop withdrew the first message, or if the app has only posted.
	return state == sidecallv1.RunState_RUN_STATE_RUNNING || state == sidecallv1.RunState_RUN_STATE_UNSPECIFIED && t.run != nil
}

func (t *timeline) isActive() bool {
	state := t.run.GetState()
	return state == sidecallv1.RunState_RUN_STATE_RUNNING || state == sidecallv1.RunState_RUN_STATE_WAITING
}

// unanswered gives the request ids of the sent messages that the timeline does not show, and of all that is queued.
func (t *timeline) unanswered(sent []string) []string {
	ids := slices.Clone(sent)
	for _, item := range t.items {
		ids = slices.DeleteFunc(ids, func(id string) bool { return id == item.RequestId })
		if item.State == sidecallv1.ItemState_ITEM_STATE_QUEUED && item.RequestId != "" {
			ids = append(ids, item.RequestId)
		}
	}
	return ids
}

func (t *timeline) put(item *sidecallv1.Item) {
	before := t.items[item.Id]
	if item.Content == nil || proto.Equal(before, item) {
		return
	}
	t.items[item.Id] = item
	// Deltas are made here rather than passed on, so that text which came in a snapshot is not missed.
	text, said := item.GetMessage().GetText(), len(before.GetMessage().GetText())
	if said > 0 && !proto.Equal(before.CreateTime, item.CreateTime) {
		said = 0 // A restored database has given the id out again.
	}
	if t.textDeltas && item.GetMessage().GetRole() == sidecallv1.Role_ROLE_ASSISTANT && len(text) > said {
		t.unread = append(t.unread, &sidecallv1.Event{ItemId: item.Id, Kind: &sidecallv1.Event_Delta{Delta: text[said:]}})
	}
	if item.State != sidecallv1.ItemState_ITEM_STATE_STREAMING {
		t.unread = append(t.unread, &sidecallv1.Event{Kind: &sidecallv1.Event_Item{Item: item}})
	}
}

func (t *timeline) change(id uint32, edit func(*sidecallv1.Item)) {
	if item := proto.CloneOf(t.items[id]); item != nil {
		edit(item)
		t.put(item)
	}
}

func (t *timeline) remove(ids []uint32) {
	for _, id := range ids {
		delete(t.items, id)
	}
	if len(ids) > 0 {
		removal := &sidecallv1.ItemRemoval{ItemIds: ids}
		t.unread = append(t.unread, &sidecallv1.Event{Kind: &sidecallv1.Event_Removal{Removal: removal}})
	}
}

func (t *timeline) setRun(run *sidecallv1.Run) {
	if !proto.Equal(t.run, run) {
		t.run = run
		t.unread = append(t.unread, &sidecallv1.Event{Kind: &sidecallv1.Event_Run{Run: run}})
	}
}

func (t *timeline) setTitle(title string) {
	if t.title != title {
		t.title = title
		t.unread = append(t.unread, &sidecallv1.Event{Kind: &sidecallv1.Event_Title{Title: title}})
	}
}

func (t *timeline) setHandoff(handoff *sidecallv1.Handoff) {
	if handoff != nil && !proto.Equal(t.handoff, handoff) {
		t.unread = append(t.unread, &sidecallv1.Event{Kind: &sidecallv1.Event_Handoff{Handoff: handoff}})
	}
	t.handoff = handoff
}

// textOf gives the field that a delta adds to.
func textOf(item *sidecallv1.Item) *string {
	switch content := item.Content.(type) {
	case *sidecallv1.Item_Message:
		return &content.Message.Text
	case *sidecallv1.Item_Reasoning:
		return &content.Reasoning.Text
	case *sidecallv1.Item_ToolCall:
		return &content.ToolCall.InputJson
	case *sidecallv1.Item_Widget:
		return &content.Widget.PropsJson
	}
	return new(string)
}
