"""Runs frontend calls, each only under a claim that the server has granted."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal
from uuid import uuid4

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from protobuf import Oneof
from sidecall._api import error_reason, is_too_large, retry
from sidecall._handlers import Handler, failure, unusable
from sidecall._line import Line
from sidecall._timeline import Timeline
from sidecall.v1.error_pb import ErrorReason
from sidecall.v1.session_service_connect import SessionServiceClient
from sidecall.v1.session_service_pb import ClaimToolCallRequest, ReleaseToolCallRequest, SubmitToolResultRequest
from sidecall.v1.tool_pb import Manifest, ToolCall, ToolCallState, ToolMode

# The client that moved the run on has this long to claim before others try.
HEAD_START_SECONDS = 2.0
# A page in the call's scope has this long to claim before the model is told that it has moved.
SCOPE_WAIT_SECONDS = 3.0


@dataclass
class Attempt:
    task: asyncio.Task[None] = field(init=False)
    # From this cursor on, the timeline shows what came of the attempt.
    cursor: float = math.inf
    has_result: bool = False
    # The server may have granted it, and the handler has not started.
    unused_claim: ClaimToolCallRequest | None = None


@dataclass
class ToolRunner:
    stub: SessionServiceClient
    client_id: str
    handlers: Mapping[str, Handler]
    manifest: Callable[[], Manifest]
    timeline: Timeline
    line: Line
    spawn: Callable[[Coroutine[None, None, None]], asyncio.Task[None]]
    pause: Callable[[ConnectError], Awaitable[None]]
    attempts: dict[str, Attempt] = field(default_factory=dict)

    def sync(self, session_id: str) -> None:
        """Starts the calls that are newly requested, and cancels those that are over."""
        calls = self.timeline.calls(ToolMode.FRONTEND)
        states = {call_id: call.state for call_id, call in calls.items()}
        for call_id, attempt in list(self.attempts.items()):
            # A read-only call whose claim has lapsed is requested again.
            is_unchanged = states.get(call_id) == ToolCallState.REQUESTED and self.timeline.cursor < attempt.cursor
            if not is_unchanged and states.get(call_id) != ToolCallState.EXECUTING:
                self.attempts.pop(call_id).task.cancel()
        for call_id, call in calls.items():
            if call.state == ToolCallState.REQUESTED and call_id not in self.attempts:
                attempt = self.attempts[call_id] = Attempt()
                attempt.task = self.spawn(self._answer(session_id, call, attempt))

    def close(self) -> list[asyncio.Task[None]]:
        """Cancels every attempt that has no result. Gives the tasks that deliver results or release claims."""
        attempts, self.attempts = self.attempts.values(), {}
        for attempt in attempts:
            if not attempt.has_result:
                attempt.task.cancel()
        releases = [self.spawn(self._release(attempt.unused_claim)) for attempt in attempts if attempt.unused_claim]
        return [attempt.task for attempt in attempts if attempt.has_result] + releases

    async def _answer(self, session_id: str, call: ToolCall, attempt: Attempt) -> None:
        # This client declares no scope, so it leaves a call that has one to the page in that scope.
        if call.scope:
            await asyncio.sleep(SCOPE_WAIT_SECONDS)
        while self.timeline.run.client_id != self.client_id:
            await asyncio.sleep(HEAD_START_SECONDS)
            if call.name in self.handlers and not call.scope:  # It may yet be registered.
                break
        handler = self.handlers.get(call.name)
        request = SubmitToolResultRequest(session_id=session_id, call_id=call.call_id, client_id=self.client_id)
        next_cursor = self.timeline.cursor + 1
        try:
            if call.scope:
                request.outcome = Oneof[Literal["page_moved"], bool]("page_moved", True)
            else:
                request.claim_id = await self._claim(session_id, call, attempt)
                no_handler = failure(f"{call.name} did not run: it has no handler")
                request.outcome = await handler.run(call) if handler else no_handler
            # Before Python 3.13, `task.cancelling()` is also true after a task group has failed.
            if self.attempts.get(call.call_id) is not attempt:
                return
            attempt.has_result = True
            request.request_id, request.manifest = str(uuid4()), self.manifest()
            await self._insist(lambda: self._submit(request))
        except ConnectError as error:
            attempt.cursor, attempt.unused_claim = next_cursor, None
            # Losing a call to another client, a stop, a deploy or a restore is ordinary.
            if error.code not in (Code.FAILED_PRECONDITION, Code.ALREADY_EXISTS, Code.INVALID_ARGUMENT):
                raise

    async def _claim(self, session_id: str, call: ToolCall, attempt: Attempt) -> str:
        """Gives the id of a claim that the server has granted, with no Stop on its way."""

        async def bid(claim: ClaimToolCallRequest) -> None:
            async with self.line.turn("claim") as place:
                attempt.unused_claim = claim
                granted = await retry(self.stub.claim_tool_call, claim, persist=True)
                place.check()
                attempt.cursor, attempt.unused_claim = granted.cursor, None

        while True:
            claim = ClaimToolCallRequest(session_id=session_id, call_id=call.call_id, claim_id=str(uuid4()))
            try:
                await self._insist(partial(bid, claim))
                return claim.claim_id
            except ConnectError as error:
                if error_reason(error) != ErrorReason.WITHDRAWN:
                    raise
            # The Stop may fail, or be meant for another run, so the call may yet be this client's to run.
            await self._release(claim)

    async def _release(self, claim: ClaimToolCallRequest) -> None:
        """Puts the call on offer again, where otherwise its outcome would become unknown."""
        request = ReleaseToolCallRequest(session_id=claim.session_id, call_id=claim.call_id, claim_id=claim.claim_id)
        with suppress(ConnectError):
            await retry(self.stub.release_tool_call, request)

    async def _submit(self, request: SubmitToolResultRequest) -> None:
        """If the server finds fault with the manifest or with the result, tells it the rest."""
        async with self.line.turn("result"):
            while True:
                try:
                    await retry(self.stub.submit_tool_result, request, persist=True)
                    return
                except ConnectError as error:
                    is_unusable = error.code == Code.INVALID_ARGUMENT or is_too_large(error)
                    if error_reason(error) == ErrorReason.INVALID_MANIFEST and request.manifest:
                        request.manifest = None
                    elif is_unusable and request.outcome and request.outcome.field == "json":
                        request.outcome = unusable(error)
                    else:
                        raise

    async def _insist(self, send: Callable[[], Awaitable[None]]) -> None:
        """While the credentials are refused, the request waits outside the line, since a command is what resumes it."""
        while True:
            try:
                return await send()
            except ConnectError as error:
                if error.code != Code.UNAUTHENTICATED:
                    raise
                await self.pause(error)
