"""Keeps one session's requests in order, so that a retry cannot land after a request that should follow it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from sidecall.v1.error_pb import ErrorDetail, ErrorReason

# A decision is a person's approval, denial or answer. A result is what came of a handler.
Kind: TypeAlias = Literal["message", "decision", "result", "claim", "stop"]

WAITS_FOR: dict[Kind, set[Kind]] = {
    "message": {"message", "decision", "result", "stop"},
    "decision": {"decision", "stop"},
    "result": set(),
    "claim": {"stop"},
    "stop": set(),
}


@dataclass(eq=False)
class Place:
    kind: Kind
    # Stop makes it run out, which cancels the block and not the task around it.
    deadline: asyncio.Timeout = field(default_factory=lambda: asyncio.timeout(None))
    is_withdrawn: bool = False
    left: asyncio.Event = field(default_factory=asyncio.Event)

    def withdraw(self) -> None:
        if not self.is_withdrawn:
            self.is_withdrawn = True
            self.deadline.reschedule(0)

    def check(self) -> None:
        """Raises what the server would answer if the request were sent after the Stop."""
        if self.is_withdrawn:
            detail = ErrorDetail(reason=ErrorReason.WITHDRAWN)
            raise ConnectError(Code.FAILED_PRECONDITION, "stop() has withdrawn this message", [detail]) from None


@dataclass
class Line:
    on_leave: Callable[[], None]
    places: list[Place] = field(default_factory=list)

    @asynccontextmanager
    async def turn(self, kind: Kind) -> AsyncIterator[Place]:
        """Takes a place at once, and enters when all that it waits for have left. A Stop may interrupt the block."""
        ahead = [earlier for earlier in self.places if earlier.kind in WAITS_FOR[kind]]
        for earlier in self.places:
            if kind == "stop" and earlier.kind in ("message", "claim"):
                earlier.withdraw()
        own = Place(kind)
        self.places.append(own)
        try:
            async with own.deadline:
                for earlier in ahead:
                    await earlier.left.wait()
                own.check()
                yield own
        except TimeoutError:
            own.check()
            raise
        finally:
            self.places.remove(own)
            own.left.set()
            self.on_leave()

    def holds_up_message(self, own: Place) -> bool:
        return any(later.kind == "message" for later in self.places[self.places.index(own) + 1 :])
