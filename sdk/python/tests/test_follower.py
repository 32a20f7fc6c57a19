import asyncio
from collections.abc import AsyncIterator
from typing import cast

import pytest
from connectrpc.code import Code
from connectrpc.errors import ConnectError
from sidecall import _follower
from sidecall._api import Api
from sidecall.v1.event_pb import Update
from sidecall.v1.session_service_connect import SessionServiceClient
from sidecall.v1.session_service_pb import PollRequest, PollResponse, SubscribeRequest, SubscribeResponse


class SilentServer:
    """Each stream gives the next list of cursors, and then goes quiet. A poll gives one more, up to 9."""

    def __init__(self, *streams: list[int]) -> None:
        self.streams = list(streams)
        self.requests: list[tuple[str, int]] = []

    async def subscribe(self, request: SubscribeRequest, **_: object) -> AsyncIterator[SubscribeResponse]:
        self.requests.append(("subscribe", request.cursor))
        for cursor in self.streams.pop(0):
            yield SubscribeResponse(update=Update(cursor=cursor))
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
    following = _follower.follow(Api(cast("SessionServiceClient", server), {}), SubscribeRequest(), updates.append)
    with pytest.raises(ConnectError, match="gone"):
        asyncio.run(asyncio.wait_for(following, 10))
    assert [update.cursor for update in updates] == [3, 5, 8, 9]
    assert server.requests == [("subscribe", 0), ("subscribe", 5), ("subscribe", 8), ("poll", 8), ("poll", 9)]
