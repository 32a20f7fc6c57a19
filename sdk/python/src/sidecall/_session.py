"""One conversation: its commands, and the tasks that follow it."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from typing import Any, Literal, Self
from uuid import uuid4

from connectrpc.errors import ConnectError
from sidecall._api import first_headers, retry
from sidecall._follower import follow
from sidecall._handlers import Handler, success
from sidecall._line import Line, Place
from sidecall._timeline import TextDelta, Timeline
from sidecall._tool_runner import ToolRunner
from sidecall.v1 import session_service_pb as pb
from sidecall.v1.approval_pb import GrantScope
from sidecall.v1.event_pb import Event, Update
from sidecall.v1.session_pb import Run
from sidecall.v1.session_service_connect import SessionServiceClient
from sidecall.v1.timeline_pb import Item
from sidecall.v1.tool_pb import Manifest

# How long leaving waits to deliver the results of handlers that have run, and to give back the claims of the others.
LAST_DELIVERY_SECONDS = 5.0
# The request ids that one Stop can name, which is more than a run and its queue can hold.
MAX_WITHDRAWN = 64


class Session:
    """Made by `Client.session`. Inside `async with`, it follows the conversation and runs its tools."""

    def __init__(
        self,
        stub: SessionServiceClient,
        agent: str,
        handlers: Mapping[str, Handler],
        manifest: Callable[[], Manifest],
        session_id: str,
        on_text: Callable[[TextDelta], object] | None,
    ) -> None:
        self.id = session_id
        """Empty until the first message of a new session is stored."""
        self._stub, self._agent, self._manifest, self._on_text = stub, agent, manifest, on_text
        self._client_id = str(uuid4())
        self._timeline = Timeline(self._tell if on_text else None)
        self._changed = asyncio.Event()
        self._line = Line(self._changed.set)
        self._tools = ToolRunner(
            stub, self._client_id, handlers, manifest, self._timeline, self._line, self._spawn, self._pause
        )
        self._tasks: set[asyncio.Task[None]] = set()
        self._follower: asyncio.Task[None] | None = None
        self._user_tag = ""
        self._sent: deque[str] = deque(maxlen=MAX_WITHDRAWN)  # Request ids of messages, whatever came of them.
        self._command_cursor = 0
        self._cursor_at_request = 0  # What `_command_cursor` was when the current stream or poll began.
        self._resumed = asyncio.Event()
        self._error: BaseException | None = None
        self._is_open = False

    async def __aenter__(self) -> Self:
        self._is_open = True
        self._resume()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_open = False
        self._changed.set()
        self._resumed.set()
        try:
            if deliveries := self._tools.close():
                await asyncio.wait(deliveries, timeout=LAST_DELIVERY_SECONDS)
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    @property
    def run(self) -> Run:
        """The current or latest run."""
        return self._timeline.run

    @property
    def title(self) -> str:
        return self._timeline.title

    async def __aiter__(self) -> AsyncIterator[Item]:
        """Gives each new or changed item, whole, until the run has ended or waits for a person."""
        async for event in self.events():
            # A version that is already out of date is skipped, so that nobody is asked to approve a settled call.
            if (
                event.kind
                and isinstance(item := event.kind.value, Item)
                and self._timeline.items.get(item.id, item) == item
            ):
                yield item

    async def events(self, *, forever: bool = False) -> AsyncIterator[Event]:
        """Gives every version of each whole item, and removals, runs and titles. `forever` goes on across runs."""
        self._check_open()
        if not self._error:
            self._resume()
        while self._is_open:
            if self._timeline.news:
                yield self._timeline.news.popleft()
            elif error := self._error:
                self._error = None
                raise error
            elif not forever and self._is_at_rest():
                return
            else:
                self._changed.clear()
                await self._changed.wait()

    async def send(self, text: str, *, request_id: str = "", metadata: Mapping[str, object] | None = None) -> None:
        """Returns once the message is stored, after every command that was called before it.

        It waits for room in a full queue. A repeat with the same `request_id` has no effect. If it is cancelled, the
        message gives up its place and is not tried again, but a try that has left may be stored.

        `metadata` is up to 4 kB of JSON for the agent's functions on the server. The model does not read it.
        """
        metadata_json = "" if metadata is None else json.dumps(dict(metadata), ensure_ascii=False, allow_nan=False)
        async with self._line.turn("message") as place:
            self._check_open()
            # Or a retry with other credentials would create the session for someone else. A session's id needs no
            # tag, because the server finds it only for its owner.
            if not self.id and not self._user_tag:
                with first_headers():
                    self._user_tag = (await self._retry(place, self._stub.get_user, pb.GetUserRequest())).user_tag
                place.check()
            self._sent.append(request_id := request_id or str(uuid4()))
            request = pb.SendMessageRequest(text=text, metadata_json=metadata_json, **self._address(), **self._sender())
            await self._store(place, self._stub.send_message, request, request_id)

    async def approve(
        self,
        call_id: str,
        *,
        input: Mapping[str, object] | None = None,
        remember: Literal["session", "user"] | None = None,
    ) -> None:
        """Lets a call run. If the server refuses `input` or `remember`, the call still waits.

        Args:
            input: New values for the editable members of the call's input, by their JSON names.
            remember: Lets later calls like this one run without asking. The stub's `revoke_grant` takes that back.
        """
        request = pb.DecideApprovalRequest(
            call_id=call_id,
            approved=True,
            input_json=json.dumps(dict(input), allow_nan=False) if input else "",
            remember=GrantScope[remember.upper()] if remember else GrantScope.UNSPECIFIED,
            **self._sender(),
        )
        await self._decide(self._stub.decide_approval, request)

    async def deny(self, call_id: str, reason: str = "") -> None:
        request = pb.DecideApprovalRequest(call_id=call_id, approved=False, reason=reason, **self._sender())
        await self._decide(self._stub.decide_approval, request)

    async def answer(self, call_id: str, result: object = None) -> None:
        """Answers a human tool or a form with a protobuf message or a JSON value."""
        request = pb.SubmitToolResultRequest(call_id=call_id, outcome=success(result), **self._sender())
        await self._decide(self._stub.submit_tool_result, request)

    async def stop(self) -> None:
        """Ends the run that this session has seen or begun, which cancels its handlers, and no later run.

        It goes at once, and withdraws the messages that are queued, waiting or on their way.
        """
        async with self._line.turn("stop") as place:
            self._check_open()
            ids = self._timeline.unanswered(self._sent)[-MAX_WITHDRAWN:]
            request = pb.StopRunRequest(withdrawn_request_ids=ids, **self._address())
            # A caller who has seen nothing and sent nothing can only mean whatever is running.
            if self._timeline.cursor or ids:
                request.turn_id = self.run.turn_id
            await self._store(place, self._stub.stop_run, request)

    def _address(self) -> dict[str, Any]:
        """Names the session even before its id is known."""
        key = {"session_key": self._client_id, "user_tag": self._user_tag}
        return {"agent": self._agent, **({"session_id": self.id} if self.id else key)}

    def _sender(self) -> dict[str, Any]:
        return {"client_id": self._client_id, "manifest": self._manifest()}

    async def _decide(self, rpc: Callable[..., Awaitable[Any]], request: Any) -> None:
        async with self._line.turn("decision") as place:
            self._check_open()
            request.session_id = self.id
            await self._store(place, rpc, request)

    async def _retry(self, place: Place, rpc: Callable[..., Awaitable[Any]], request: object) -> Any:
        # Giving up would let the message behind go first.
        return await retry(rpc, request, is_awaited=lambda: self._is_open and self._line.holds_up_message(place))

    async def _store(
        self, place: Place, rpc: Callable[..., Awaitable[Any]], request: Any, request_id: str = ""
    ) -> None:
        request.request_id = request_id or str(uuid4())
        reached = max(self._timeline.cursor, self._command_cursor)
        response = await self._retry(place, rpc, request)
        self.id = self.id or getattr(response, "session_id", "")
        if response.cursor < reached and self._follower:
            # The database has been restored, so only a snapshot can be trusted.
            self._follower.cancel()
            self._follower, self._timeline.cursor, self._command_cursor = None, 0, 0
        self._command_cursor = max(self._command_cursor, response.cursor)
        self._resume()

    def _check_open(self) -> None:
        if not self._is_open:
            raise RuntimeError("Use the session inside `async with client.session() as session`.")

    def _is_at_rest(self) -> bool:
        is_caught_up = self._timeline.cursor >= self._command_cursor and self._timeline.is_at_rest()
        return not self._line.places and (is_caught_up or not self._exists())

    def _exists(self) -> bool:
        # A Stop's reply has a cursor but no id, which then comes with the snapshot.
        return bool(self.id or self._command_cursor)

    def _resume(self) -> None:
        """Starts following, and takes up whatever an error has held up."""
        if isinstance(self._error, ConnectError):
            self._error = None
        self._resumed.set()
        if self._is_open and self._exists() and (not self._follower or self._follower.done()):
            request = pb.SubscribeRequest(
                **self._address(), cursor=self._timeline.cursor, mark=self._timeline.mark, whole_items=not self._on_text
            )
            self._follower = self._spawn(follow(self._stub, request, self._take, self._note_request))

    async def _pause(self, error: ConnectError) -> None:
        """Has the loop raise the error, and waits for the next loop or command."""
        if not self._is_open:
            raise error
        self._fail(error)
        self._resumed.clear()
        await self._resumed.wait()

    def _fail(self, error: BaseException) -> None:
        self._error = error
        self._changed.set()

    def _tell(self, delta: TextDelta) -> None:
        try:
            if self._on_text:
                self._on_text(delta)
        except Exception as error:
            self._fail(error)  # The rest of the update must still be applied.

    def _note_request(self) -> None:
        self._cursor_at_request = self._command_cursor

    def _take(self, update: Update) -> None:
        # A restored database may never reach the cursor that it gave a command.
        has_every_command = update.caught_up and self._cursor_at_request == self._command_cursor
        if has_every_command or update.cursor < self._timeline.cursor:
            self._command_cursor = min(self._command_cursor, update.cursor)
        self.id = self.id or getattr(update.snapshot, "id", "")
        self._timeline.apply(update)
        if self._is_open:
            self._tools.sync(self.id)
        self._changed.set()

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)
