"""Keeps a session's updates coming, through cuts and silent proxies."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import NoReturn, cast

from connectrpc.errors import ConnectError
from sidecall._api import REFUSALS, Api, back_off, cancellable
from sidecall.v1.event_pb import Update
from sidecall.v1.session_service_pb import PollRequest, SubscribeRequest, SubscribeResponse

# The first update comes at once, so a longer wait means a proxy that buffers.
FIRST_UPDATE_SECONDS = 4.0
# Two missed heartbeats.
SILENCE_SECONDS = 35.0


async def follow(api: Api, request: SubscribeRequest, on_update: Callable[[Update], None]) -> NoReturn:
    """Passes on each update that is past `request.cursor`, once, until the server refuses."""
    failures = 0
    is_buffered = False

    def take(update: Update | None) -> None:
        nonlocal failures
        failures = 0
        if update and (update.snapshot or update.cursor > request.cursor):
            request.cursor = update.cursor
            on_update(update)

    async def subscribe() -> None:
        nonlocal is_buffered
        stream = api.stub.subscribe(request, headers=await api.headers())
        is_heard = False
        try:
            async with (
                aclosing(cast("AsyncGenerator[SubscribeResponse]", stream)),
                asyncio.timeout(FIRST_UPDATE_SECONDS) as watchdog,
            ):
                with cancellable():
                    async for response in stream:
                        is_heard = True
                        watchdog.reschedule(asyncio.get_running_loop().time() + SILENCE_SECONDS)
                        take(response.update)
        except TimeoutError:
            is_buffered = not is_heard

    while not is_buffered:
        cause: object = "the stream ended"
        try:
            await subscribe()
        except ConnectError as error:
            if error.code in REFUSALS:
                raise
            cause = error
        failures += 1
        await back_off(failures, cause)

    poll = PollRequest(session_id=request.session_id, whole_items=request.whole_items)
    while True:
        poll.cursor = request.cursor
        take((await api.call(api.stub.poll, poll, persist=True)).update)
        poll.wait = True
