import asyncio
from collections.abc import AsyncIterator
from typing import Literal, cast
from unittest.mock import AsyncMock, Mock

import pytest
from connectrpc.code import Code
from connectrpc.errors import ConnectError
from protobuf import Oneof
from sidecall import _follower
from sidecall.v1.event_pb import Update
from sidecall.v1.session_pb import Session
from sidecall.v1.session_service_connect import SessionServiceClient
from sidecall.v1.session_service_pb import GetItemResponse, PollRequest, PollResponse, SubscribeRequest
from sidecall.v1.timeline_pb import Item, Message


class SilentServer:
    """Each stream gives the next list of cursors, and then goes quiet. A poll gives one more, up to 9."""

    def __init__(self, *streams: list[int]) -> None:
        self.streams = list(streams)
        self.requests: list[tuple[str, int]] = []

    async def subscribe(self, request: SubscribeRequest, **_: object) -> AsyncIterator[Update]:
        self.requests.append(("subscribe", request.cursor))
        for cursor in self.streams.pop(0):
            yield Update(cursor=cursor)
        await asyncio.Future()

    async def poll(self, request: PollRequest, **_: object) -> PollResponse:
        self.requests.append(("poll", request.cursor))
        if request.cursor == 9:
            raise ConnectError(Code.NOT_FOUND, "gone")
        return PollResponse(update=Update(cursor=request.cursor + 1))


def test_it_resumes_a_stream_that_goes_quiet_and_polls_if_one_never_speaks(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_follower, "FIRST_UPDATE_SECONDS", 0)
    monkeypatch.setattr(_follower, "SILENCE_SECONDS", 0)
    server = SilentServer([3, 3, 5], [5, 8], [])
    updates: list[Update] = []
    following = _follower.follow(cast("SessionServiceClient", server), SubscribeRequest(), updates.append)
    with pytest.raises(ConnectError, match="gone"):
        asyncio.run(asyncio.wait_for(following, 10))
    assert [update.cursor for update in updates] == [3, 5, 8, 9]
    assert server.requests == [("subscribe", 0), ("subscribe", 5), ("subscribe", 8), ("poll", 8), ("poll", 9)]


@pytest.mark.parametrize(("short_stream_seconds", "pauses"), [(0, 0), (3600, 2)])
def test_it_pauses_after_a_stream_only_if_it_was_short(
    monkeypatch: pytest.MonkeyPatch, short_stream_seconds: int, pauses: int
) -> None:
    async def subscribe(request: SubscribeRequest) -> AsyncIterator[Update]:
        if request.cursor == 2:
            raise ConnectError(Code.PERMISSION_DENIED, "revoked")
        yield Update(cursor=request.cursor + 1)

    monkeypatch.setattr(_follower, "SHORT_STREAM_SECONDS", short_stream_seconds)
    monkeypatch.setattr(_follower, "back_off", back_off := AsyncMock())
    following = _follower.follow(Mock(subscribe=subscribe), SubscribeRequest(), Mock())
    with pytest.raises(ConnectError, match="revoked"):
        asyncio.run(asyncio.wait_for(following, 10))
    assert back_off.await_count == pauses


def test_a_poll_reads_an_abridged_item_whole(monkeypatch: pytest.MonkeyPatch) -> None:
    def item(text: str, *, abridged: bool = False) -> Item:
        return Item(id=1, abridged=abridged, content=Oneof[Literal["message"], Message]("message", Message(text=text)))

    monkeypatch.setattr(_follower, "FIRST_UPDATE_SECONDS", 0)
    snapshot = PollResponse(update=Update(cursor=1, snapshot=Session(items=[item("a", abridged=True)])))
    stub = Mock(
        subscribe=SilentServer([]).subscribe,
        poll=AsyncMock(side_effect=[snapshot, ConnectError(Code.NOT_FOUND, "gone")]),
        get_item=AsyncMock(
            side_effect=[GetItemResponse(item=item("ab"), next_offset=2), GetItemResponse(item=item("c"))]
        ),
    )
    updates: list[Update] = []
    with pytest.raises(ConnectError, match="gone"):
        asyncio.run(asyncio.wait_for(_follower.follow(stub, SubscribeRequest(), updates.append), 10))
    assert [update.snapshot for update in updates] == [Session(items=[item("abc")])]
