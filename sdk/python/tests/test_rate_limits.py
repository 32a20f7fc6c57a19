"""Against a server that refuses for a rate limit once, and then for good."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from unittest.mock import AsyncMock

import pytest
from connectrpc.errors import ConnectError
from sidecall import Client, RateLimitError
from sidecall._api import retry
from sidecall._follower import follow
from sidecall.v1.session_service_pb import SubmitToolResultRequest, SubscribeRequest


@pytest.fixture
def client() -> Iterator[Client]:
    refusals = iter([(429, "resource_exhausted"), (403, "permission_denied")])

    class Refuser(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            status, code = next(refusals)
            error = {"code": code, "message": code}
            if self.path.endswith("/Subscribe"):
                end = json.dumps({"error": error, "metadata": {"retry-after": ["70"]}}).encode()
                self.send_response(200)
                self.send_header("content-type", "application/connect+proto")
                body = b"\x02" + len(end).to_bytes(4) + end
            else:
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.send_header("retry-after", "70")
                body = json.dumps(error).encode()
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Refuser) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield Client(f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_a_send_raises_with_the_time_to_wait(client: Client) -> None:
    async def send() -> None:
        async with client.session() as session:
            await session.send("hello")

    with pytest.raises(RateLimitError) as refusal:
        asyncio.run(send())
    assert refusal.value.retry_after == 70


@pytest.mark.parametrize(
    "work",
    [
        lambda client: follow(client.stub, SubscribeRequest(), print),
        lambda client: retry(client.stub.submit_tool_result, SubmitToolResultRequest(), persist=True),
    ],
    ids=["a follower", "a result"],
)
def test_background_work_waits_and_tries_again(
    client: Client, monkeypatch: pytest.MonkeyPatch, work: Callable[[Client], Awaitable[object]]
) -> None:
    monkeypatch.setattr(asyncio, "sleep", sleep := AsyncMock())
    with pytest.raises(ConnectError, match="permission_denied"):
        asyncio.run(asyncio.wait_for(work(client), 10))
    assert [int(call.args[0]) for call in sleep.await_args_list] == [70]
