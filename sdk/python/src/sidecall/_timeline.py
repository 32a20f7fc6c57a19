"""What a session holds, and which changes to it have yet to be handed out."""

from collections import deque
from collections.abc import Callable, Iterable
from copy import copy
from typing import Literal, NamedTuple

from protobuf import Oneof
from sidecall.v1.event_pb import Event, ItemRemoval, Update
from sidecall.v1.handoff_pb import Handoff
from sidecall.v1.session_pb import Run, RunState
from sidecall.v1.timeline_pb import Feedback, Item, ItemState, Message, Role
from sidecall.v1.tool_pb import Progress, ToolCall, ToolCallState, ToolMode

STREAMED_FIELDS = {"message": "text", "reasoning": "text", "tool_call": "input_json", "widget": "props_json"}


class TextDelta(NamedTuple):
    """More of one of the assistant's messages."""

    item_id: int
    text: str


class Timeline:
    def __init__(self, on_text: Callable[[TextDelta], object] | None) -> None:
        self.items: dict[int, Item] = {}
        self.run = Run()
        self.title = ""
        self.handoff: Handoff | None = None
        self.cursor = 0
        self.mark = 0
        self.news: deque[Event] = deque()
        self._on_text = on_text
        # By id and time, since a restored database gives an id out again.
        self._characters_told: dict[tuple[int, str], int] = {}
        # Outlives snapshots, which hold only the newest page.
        self._items_told: dict[int, Item] = {}

    def apply(self, update: Update) -> None:
        self.cursor, self.mark = update.cursor, update.mark or self.mark
        if snapshot := update.snapshot:
            self._remove(sorted(self.items.keys() - {item.id for item in snapshot.items}))
            for item in snapshot.items:
                self._put(item)
            self._set_title(snapshot.title)
            self._set_handoff(snapshot.handoff)
            self._set_run(snapshot.run or Run())
        for event in update.events:
            target = self.items.get(event.item_id)
            match event.kind:
                case Oneof(value=Item() as item):
                    self._put(item)
                case Oneof(value=ItemRemoval(item_ids=item_ids)):
                    self._remove(list(item_ids))
                case Oneof(value=Run() as run):
                    self._set_run(run)
                case Oneof(value=Handoff() as handoff):
                    self._set_handoff(handoff)
                case Oneof(field="title", value=str(title)):
                    self._set_title(title)
                # These four come only with `on_text`. An item with patches is always sent again whole.
                case Oneof(field="delta", value=str(text)) if target and (content := target.content):
                    if field := STREAMED_FIELDS.get(content.field):
                        setattr(content.value, field, getattr(content.value, field) + text)
                    self._put(target)
                case Oneof(value=ItemState() as state) if target:
                    target.state = state
                    self._put(target)
                case Oneof(value=Feedback() as feedback) if target:
                    item = copy(target)  # The original has been handed out.
                    item.feedback = feedback if feedback.rating else None
                    self._put(item)
                case Oneof(value=Progress() as progress) if target and (content := target.content):
                    if isinstance(call := copy(content.value), ToolCall):
                        item, call.progress = copy(target), progress
                        item.content = Oneof[Literal["tool_call"], ToolCall]("tool_call", call)
                        self._put(item)

    def calls(self, mode: ToolMode) -> dict[str, ToolCall]:
        contents = (item.content.value for item in self.items.values() if item.content)
        return {call.call_id: call for call in contents if isinstance(call, ToolCall) and call.mode == mode}

    def unanswered(self, sent: Iterable[str]) -> list[str]:
        """The request ids of the sent messages that the timeline does not show, and of all that is queued."""
        shown = {item.request_id: item.state for item in self.items.values() if item.request_id}
        queued = [request_id for request_id, state in shown.items() if state == ItemState.QUEUED]
        return [request_id for request_id in sent if request_id not in shown] + queued

    def is_at_rest(self) -> bool:
        """Whether the run has ended, or only a person can move it on."""
        # A backend tool is still running while its form waits for an answer.
        human, backend = self.calls(ToolMode.HUMAN).values(), self.calls(ToolMode.BACKEND).values()
        questions = sum(call.form is not None and call.state == ToolCallState.REQUESTED for call in human)
        # The run does not wait for a background call's question.
        apart = sum(
            call.background and call.awaits_answer and call.state == ToolCallState.EXECUTING for call in backend
        )
        if self.run.state == RunState.WAITING or questions > apart:
            unfinished = (ToolCallState.REQUESTED, ToolCallState.EXECUTING)
            return all(call.state not in unfinished for call in self.calls(ToolMode.FRONTEND).values())
        # There has been no run if Stop withdrew the first message, or if the app has only posted.
        has_no_run = self.cursor > 0 and self.run == Run()
        return has_no_run or self.run.state in (RunState.COMPLETED, RunState.FAILED, RunState.STOPPED)

    def _put(self, item: Item) -> None:
        self.items[item.id] = item
        match item.content:
            case Oneof(value=Message(role=Role.ASSISTANT, text=text)) if self._on_text:
                key = (item.id, str(item.create_time))
                if fresh := text[self._characters_told.get(key, 0) :]:
                    self._characters_told[key] = len(text)
                    self._on_text(TextDelta(item_id=item.id, text=fresh))
        if item.content and item.state != ItemState.STREAMING and item != self._items_told.get(item.id):
            self._items_told[item.id] = item
            self.news.append(Event(kind=Oneof[Literal["item"], Item]("item", item)))

    def _remove(self, item_ids: list[int]) -> None:
        if removed := [item_id for item_id in item_ids if self.items.pop(item_id, None)]:
            self.news.append(
                Event(kind=Oneof[Literal["removal"], ItemRemoval]("removal", ItemRemoval(item_ids=removed)))
            )

    def _set_run(self, run: Run) -> None:
        if run != self.run:
            self.run = run
            self.news.append(Event(kind=Oneof[Literal["run"], Run]("run", run)))

    def _set_handoff(self, handoff: Handoff | None) -> None:
        if handoff and handoff != self.handoff:
            self.news.append(Event(kind=Oneof[Literal["handoff"], Handoff]("handoff", handoff)))
        self.handoff = handoff

    def _set_title(self, title: str) -> None:
        if title != self.title:
            self.title = title
            self.news.append(Event(kind=Oneof[Literal["title"], str]("title", title)))
