"""Runs frontend calls, each only under a claim that the server has granted."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from sidecall._api import retry
from sidecall._handlers import Handler, Outcome, failure, unusable
from sidecall._timeline import Timeline
from sidecall.v1.session_service_connect import SessionServiceClient
from sidecall.v1.session_service_pb import ClaimToolCallRequest, SubmitToolResultRequest
from sidecall.v1.tool_pb import Manifest, ToolCall, ToolCallState, ToolMode

# The client that moved the run on has this long to claim before others try.
HEAD_START_SECONDS = 2.0


@dataclass
class Attempt:
    task: asyncio.Task[None] = field(init=False)
    # From this cursor on, the timeline shows what came of the attempt.
    cursor: float = math.inf
    has_result: bool = False


@dataclass
class ToolRunner:
    stub: SessionServiceClient
    client_id: str
    handlers: Mapping[str, Handler]
    manifest: Callable[[], Manifest]
    timeline: Timeline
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
        """Cancels every attempt but those that have a result to deliver, which it gives."""
        attempts, self.attempts = self.attempts.values(), {}
        for attempt in attempts:
            if not attempt.has_result:
                attempt.task.cancel()
        return [attempt.task for attempt in attempts if attempt.has_result]

    async def _answer(self, session_id: str, call: ToolCall, attempt: Attempt) -> None:
        claim = ClaimToolCallRequest(session_id=session_id, call_id=call.call_id, claim_id=str(uuid4()))
        while self.timeline.run.client_id != self.client_id:
            await asyncio.sleep(HEAD_START_SECONDS)
            if call.name in self.handlers:  # It may yet be registered.
                break
        handler = self.handlers.get(call.name)
        next_cursor = self.timeline.cursor + 1
        try:
            attempt.cursor = (await self._insist(self.stub.claim_tool_call, claim)).cursor
            outcome = await handler.run(call) if handler else failure(f"{call.name} did not run: it has no handler")
            # Before Python 3.13, `task.cancelling()` is also true after a task group has failed.
            if self.attempts.get(call.call_id) is not attempt:
                return
            attempt.has_result = True
            try:
                await self._submit(claim, outcome)
            except ConnectError as error:
                if error.code != Code.INVALID_ARGUMENT:
                    raise
                await self._submit(claim, unusable(error))
        except ConnectError as error:
            attempt.cursor = next_cursor
            # Losing a call to another client, a stop, a deploy or a restore is ordinary.
            if error.code not in (Code.FAILED_PRECONDITION, Code.ALREADY_EXISTS, Code.INVALID_ARGUMENT):
                raise

    def _submit(self, claim: ClaimToolCallRequest, outcome: Outcome) -> Awaitable[object]:
        request = SubmitToolResultRequest(
            session_id=claim.session_id,
            call_id=claim.call_id,
            claim_id=claim.claim_id,
            request_id=claim.claim_id,
            client_id=self.client_id,
            manifest=self.manifest(),
            outcome=outcome,
        )
        return self._insist(self.stub.submit_tool_result, request)

    async def _insist(self, rpc: Callable[..., Awaitable[Any]], request: object) -> Any:
        while True:
            try:
                return await retry(rpc, request, persist=True)
            except ConnectError as error:
                if error.code != Code.UNAUTHENTICATED:
                    raise
                await self.pause(error)
