"""Reaches the server: headers, retries and backoff."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from sidecall.v1.session_service_connect import SessionServiceClient

Headers: TypeAlias = Mapping[str, str] | Callable[[], Awaitable[Mapping[str, str]]]
Response = TypeVar("Response")

TIMEOUT_MS = 20_000
MAX_ATTEMPTS = 6
# The server's own no. A proxy's 403 or 404 has another code, and may end with the deploy.
REFUSALS = {Code.INVALID_ARGUMENT, Code.NOT_FOUND, Code.ALREADY_EXISTS, Code.FAILED_PRECONDITION, Code.UNAUTHENTICATED}
PASSING_FAULTS = {Code.UNKNOWN, Code.UNAVAILABLE, Code.DEADLINE_EXCEEDED, Code.ABORTED, Code.CANCELED, Code.INTERNAL}

log = logging.getLogger("sidecall")


@dataclass
class Api:
    stub: SessionServiceClient
    header_source: Headers

    async def headers(self) -> Mapping[str, str]:
        return await self.header_source() if callable(self.header_source) else self.header_source

    async def call(
        self, rpc: Callable[..., Awaitable[Response]], request: object, *, persist: bool = False
    ) -> Response:
        """Tries a few times while the fault may pass or, with `persist`, until the server itself says no."""
        failures = 0
        while True:
            try:
                with cancellable():
                    return await rpc(request, headers=await self.headers(), timeout_ms=TIMEOUT_MS)
            except ConnectError as error:
                failures += 1
                is_worth_repeating = persist or (error.code in PASSING_FAULTS and failures < MAX_ATTEMPTS)
                if error.code in REFUSALS or not is_worth_repeating:
                    raise
                await back_off(failures, error)


async def back_off(failures: int, cause: object) -> None:
    """Doubles up to 10 s, with jitter so that a server's clients do not all come back at once."""
    log.log(logging.WARNING if failures >= MAX_ATTEMPTS else logging.DEBUG, "Trying the assistant again: %r", cause)
    await asyncio.sleep(min(0.125 * 2 ** min(failures, 7), 10) * random.uniform(0.5, 1))


@contextmanager
def cancellable() -> Iterator[None]:
    """Connect reports a cancelled task as an RPC error, which would be retried and would defeat `asyncio.timeout`."""
    try:
        yield
    except ConnectError as error:
        if isinstance(error.__cause__, asyncio.CancelledError):
            raise error.__cause__ from None
        raise
