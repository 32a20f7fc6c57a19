"""Keeps a session's updates coming, through cuts and silent proxies."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import NoReturn, cast

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from sidecall._api import back_off, clear_errors, is_refusal, retry
from sidecall._timeline import STREAMED_FIELDS
from sidecall.v1.event_pb import Update
from sidecall.v1.session_service_connect import SessionServiceClient
from sidecall.v1.session_service_pb import GetItemRequest, PollRequest, SubscribeRequest
from sidecall.v1.timeline_pb import Item, ItemState

# The first update comes at once, so a longer wait means a proxy that buffers.
FIRST_UPDATE_SECONDS = 4.0
# Two missed heartbeats.
SILENCE_SECONDS = 35.0
# Every stream ends in time. One that ends sooner than this is a failure, or a shutdown would cause a busy loop.
SHORT_STREAM_SECONDS = 1.0


async def follow(
    stub: SessionServiceClient,
    request: SubscribeRequest,
    on_update: Callable[[Update], None],
    on_request: Callable[[], None] = lambda: None,
) -> NoReturn:
    """Passes on each update that is past `request.cursor` or is marked `caught_up`, until the server refuses."""
    failures = 0
    is_buffered = has_answered = False

    def take(update: Update | None) -> None:
        nonlocal failures, has_answered
        failures, has_answered = 0, True
        if update and (update.caught_up or update.snapshot or update.cursor > request.cursor):
            request.cursor, request.mark = update.cursor, update.mark or request.mark
            on_update(update)

    async def subscribe() -> None:
        nonlocal is_buffered
        on_request()
        stream = stub.subscribe(request)
        is_heard = False
        try:
            async with (
                aclosing(cast("AsyncGenerator[Update]", stream)),
                asyncio.timeout(FIRST_UPDATE_SECONDS) as watchdog,
            ):
                with clear_errors():
                    async for update in stream:
                        is_heard = True
                        watchdog.reschedule(asyncio.get_running_loop().time() + SILENCE_SECONDS)
                        take(update)
        except TimeoutError:
            is_buffered = not is_heard

    while not is_buffered:
        cause: object = "the stream ended"
        began = time.monotonic()
        try:
            await subscribe()
            if time.monotonic() - began >= SHORT_STREAM_SECONDS:
                continue
        except ConnectError as error:
            # A server that has never answered may be at another URL, which no retry would mend.
            if is_refusal(error) or (not has_answered and error.code == Code.UNIMPLEMENTED):
                raise
            cause = error
        failures += 1
        await back_off(failures, cause)

    poll = PollRequest(
        session_id=request.session_id,
        session_key=request.session_key,
        agent=request.agent,
        whole_items=request.whole_items,
    )
    while True:
        poll.cursor, poll.mark = request.cursor, request.mark
        on_request()
        update = (await retry(stub.poll, poll, persist=True)).update
        if update and (snapshot := update.snapshot):
            snapshot.items = [await _whole(stub, snapshot.id, item) for item in snapshot.items]
        take(update)
        poll.wait = True


async def _whole(stub: SessionServiceClient, session_id: str, item: Item) -> Item:
    """Reads the rest of an item that was too big for one response. A stream sends such an item whole by itself."""
    # The deltas that follow the snapshot would be in a later copy of a streaming item already.
    if not item.abridged or item.state == ItemState.STREAMING:
        return item
    request, text = GetItemRequest(session_id=session_id, item_id=item.id), ""
    while True:
        try:
            part = await retry(stub.get_item, request, persist=True)
        except ConnectError as error:
            if error.code == Code.INVALID_ARGUMENT:
                return item  # It has been removed since.
            raise
        if part.item and (content := part.item.content) and (field := STREAMED_FIELDS.get(content.field)):
            text += getattr(content.value, field)
            setattr(content.value, field, text)
        if not part.next_offset:
            return part.item or item
        request.offset = part.next_offset
