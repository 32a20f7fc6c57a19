"""Reaches the server: headers, retries and backoff."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from connectrpc.client import ResponseMetadata
from connectrpc.code import Code
from connectrpc.errors import ConnectError
from connectrpc.request import RequestContext
from sidecall.v1.error_pb import ErrorDetail, ErrorReason

Headers: TypeAlias = Mapping[str, str] | Callable[[], Awaitable[Mapping[str, str]]]
Response = TypeVar("Response")

TIMEOUT_MS = 20_000
MAX_ATTEMPTS = 6
# The server's own no. A proxy's 404 has another code, and may end with the deploy.
REFUSALS = {
    Code.INVALID_ARGUMENT,
    Code.NOT_FOUND,
    Code.ALREADY_EXISTS,
    Code.FAILED_PRECONDITION,
    Code.UNAUTHENTICATED,
    Code.PERMISSION_DENIED,
}
PASSING_FAULTS = {Code.UNKNOWN, Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED, Code.ABORTED, Code.CANCELED, Code.INTERNAL}

log = logging.getLogger("sidecall")
_first_headers: ContextVar[list[Mapping[str, str]]] = ContextVar("first_headers")


class RateLimitError(ConnectError):
    """A `resource_exhausted` refusal that says how many seconds to wait."""

    def __init__(self, error: ConnectError, retry_after: int) -> None:
        super().__init__(error.code, error.message, error.details)
        self.retry_after = retry_after


def error_reason(error: BaseException) -> ErrorReason:
    """The cause of a refusal whose code alone does not say what to do, and otherwise `UNSPECIFIED`."""
    details = (each.value(ErrorDetail) for each in error.details) if isinstance(error, ConnectError) else ()
    return next((detail.reason for detail in details if detail), ErrorReason.UNSPECIFIED)


def is_too_large(error: ConnectError) -> bool:
    """Tells a request that will never fit from one that must wait, whose error has a reason or a Retry-After."""
    is_wait = isinstance(error, RateLimitError) or error_reason(error) != ErrorReason.UNSPECIFIED
    return error.code == Code.RESOURCE_EXHAUSTED and not is_wait


def is_refusal(error: ConnectError) -> bool:
    return error.code in REFUSALS or is_too_large(error)


@contextmanager
def first_headers() -> Iterator[None]:
    """Has every request in the block go with the headers that the first was given."""
    token = _first_headers.set([])
    try:
        yield
    finally:
        _first_headers.reset(token)


@dataclass
class HeaderSetter:
    """An interceptor, so that the stub sends the headers whoever calls it."""

    source: Headers

    async def on_start(self, ctx: RequestContext[Any, Any]) -> None:
        kept = _first_headers.get([])
        if not kept:
            kept.append(await self._ask())
        for name, value in kept[0].items():
            ctx.request_headers.setdefault(name, value)

    async def _ask(self) -> Mapping[str, str]:
        # The request's own timeout starts only after this.
        limit = asyncio.timeout(TIMEOUT_MS / 1000)
        try:
            async with limit:
                return dict(await self.source() if callable(self.source) else self.source)
        except Exception as error:
            # Whatever it raises must not pass for the server's answer, or for its silence.
            code = Code.DEADLINE_EXCEEDED if limit.expired() else Code.UNAUTHENTICATED
            raise ConnectError(code, f"The headers function failed: {error!r}") from error

    async def on_end(self, token: None, ctx: RequestContext[Any, Any], error: Exception | None, /) -> None:
        pass


async def retry(
    rpc: Callable[..., Awaitable[Response]],
    request: object,
    *,
    persist: bool = False,
    is_awaited: Callable[[], bool] = lambda: False,
) -> Response:
    """Waits out a full queue, and tries a few times if the fault may pass, or for as long as `is_awaited` holds.

    With `persist`, it tries until the server itself says no.
    """
    failures = 0
    while True:
        try:
            with clear_errors():
                return await rpc(request, timeout_ms=TIMEOUT_MS)
        except ConnectError as error:
            failures += 1
            may_pass = error.code in PASSING_FAULTS and (failures < MAX_ATTEMPTS or is_awaited())
            is_worth_repeating = persist or may_pass or error_reason(error) == ErrorReason.QUEUE_FULL
            if is_refusal(error) or not is_worth_repeating:
                raise
            await back_off(failures, error)


async def back_off(failures: int, cause: object) -> None:
    """Waits as long as the server asked, and then up to 10 s, with jitter so that clients do not all return at once."""
    log.log(logging.WARNING if failures >= MAX_ATTEMPTS else logging.DEBUG, "Trying the assistant again: %r", cause)
    asked = cause.retry_after if isinstance(cause, RateLimitError) else 0
    await asyncio.sleep(asked + min(0.125 * 2 ** min(failures, 7), 10) * random.uniform(0.5, 1))


@contextmanager
def clear_errors() -> Iterator[None]:
    """Tells a rate limit and a cancelled task from Connect's other errors."""
    task = asyncio.current_task()
    assert task
    cancellations = task.cancelling()
    with ResponseMetadata() as response:
        try:
            yield
        except ConnectError as error:
            # A stream's refusal has it in the trailers.
            seconds = response.headers.get("retry-after") or response.trailers.get("retry-after", "")
            if error.code == Code.RESOURCE_EXHAUSTED and seconds.isdecimal():
                raise RateLimitError(error, int(seconds)) from None
            raise
        finally:
            # As an RPC error, a cancellation would be retried. Python 3.11 drops one that comes with the response.
            if task.cancelling() > cancellations:
                raise asyncio.CancelledError from None
