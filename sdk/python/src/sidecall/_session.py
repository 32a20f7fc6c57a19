"""One conversation: its commands, and the tasks that follow it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from typing import Any, Self
from uuid import uuid4

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from sidecall._api import retry
from sidecall._follower import follow
from sidecall._handlers import Handler, success
from sidecall._timeline import TextDelta, Timeline
from sidecall._tool_runner import ToolRunner
from sidecall.v1 import session_service_pb as pb
from sidecall.v1.event_pb import Event, Update
from sidecall.v1.session_pb import Run
from sidecall.v1.session_service_connect import SessionServiceClient
from sidecall.v1.timeline_pb import Item
from sidecall.v1.tool_pb import Manifest

# How long leaving waits for the results of handlers that have already run.
LAST_DELIVERY_SECONDS = 5.0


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
        self._tools = ToolRunner(stub, self._client_id, handlers, manifest, self._timeline, self._spawn, self._pause)
        self._tasks: set[asyncio.Task[None]] = set()
        self._follower: asyncio.Task[None] | None = None
        self._command_lock = asyncio.Lock()
        self._command_cursor = 0
        self._cursor_at_request = 0  # What `_command_cursor` was when the current stream or poll began.
        self._changed = asyncio.Event()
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

    async def send(self, text: str, *, request_id: str = "") -> None:
        """Returns once the message is stored. A repeat with the same `request_id` has no effect."""
        request = pb.SendMessageRequest(text=text, agent=self._agent, session_key=self._client_id, **self._sender())
        await self._command(self._stub.send_message, request, request_id)

    async def approve(self, call_id: str) -> None:
        request = pb.DecideApprovalRequest(call_id=call_id, approved=True, **self._sender())
        await self._command(self._stub.decide_approval, request)

    async def deny(self, call_id: str, reason: str = "") -> None:
        request = pb.DecideApprovalRequest(call_id=call_id, approved=False, reason=reason, **self._sender())
        await self._command(self._stub.decide_approval, request)

    async def answer(self, call_id: str, result: object = None) -> None:
        """Answers a human tool or a form with a protobuf message or a JSON value."""
        request = pb.SubmitToolResultRequest(call_id=call_id, outcome=success(result), **self._sender())
        await self._command(self._stub.submit_tool_result, request)

    async def stop(self) -> None:
        """Ends the run, which cancels its handlers."""
        async with self._turn():
            if not self.id:
                # A first message may be stored although its `send` failed or was cancelled.
                request = pb.GetSessionRequest(session_key=self._client_id, agent=self._agent)
                try:
                    self.id = getattr((await retry(self._stub.get_session, request)).session, "id", "")
                except ConnectError as error:
                    if error.code == Code.NOT_FOUND:
                        return
                    raise
            await self._store(self._stub.stop_run, pb.StopRunRequest())

    def _sender(self) -> dict[str, Any]:
        return {"client_id": self._client_id, "manifest": self._manifest()}

    async def _command(self, rpc: Callable[..., Awaitable[Any]], request: Any, request_id: str = "") -> None:
        async with self._turn():
            await self._store(rpc, request, request_id)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """One command at a time, so that a retry cannot land after a later command."""
        try:
            async with self._command_lock:
                self._check_open()
                yield
        finally:
            self._changed.set()

    async def _store(self, rpc: Callable[..., Awaitable[Any]], request: Any, request_id: str = "") -> None:
        request.session_id, request.request_id = self.id, request_id or str(uuid4())
        reached = max(self._timeline.cursor, self._command_cursor)
        response = await retry(rpc, request)
        self.id = self.id or response.session_id
        self._command_cursor = response.cursor
        if response.cursor < reached and self._follower:
            # The database has been restored, so only a snapshot can be trusted.
            self._follower.cancel()
            self._follower, self._timeline.cursor = None, 0
        self._resume()

    def _check_open(self) -> None:
        if not self._is_open:
            raise RuntimeError("Use the session inside `async with client.session() as session`.")

    def _is_at_rest(self) -> bool:
        is_caught_up = self._timeline.cursor >= self._command_cursor and self._timeline.is_at_rest()
        return not self._command_lock.locked() and (is_caught_up or not self.id)

    def _resume(self) -> None:
        """Starts following, and takes up whatever an error has held up."""
        if isinstance(self._error, ConnectError):
            self._error = None
        self._resumed.set()
        if self._is_open and self.id and (not self._follower or self._follower.done()):
            request = pb.SubscribeRequest(
                session_id=self.id, cursor=self._timeline.cursor, whole_items=not self._on_text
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
