"""What a caller's own tasks and credentials do to the order of commands, against the demo shop."""

import asyncio
from itertools import count
from typing import Any
from unittest.mock import AsyncMock, Mock

import pytest
from connectrpc.code import Code
from connectrpc.errors import ConnectError
from sidecall import Client, Session, error_reason
from sidecall.v1.error_pb import ErrorDetail, ErrorReason
from sidecall.v1.session_service_pb import GetUserRequest
from sidecall.v1.timeline_pb import Message, Role
from sidecall.v1.tool_pb import ToolCallState
from test_session import contents, last_call, leaves_no_task


def hold(client: Client, method: str, monkeypatch: pytest.MonkeyPatch) -> tuple[asyncio.Event, asyncio.Event]:
    """The server acts on the method's requests, which sets the first event. Their replies wait for the second."""
    original, stored, may_answer = getattr(client.stub, method), asyncio.Event(), asyncio.Event()

    async def held(request: object, **options: object) -> object:
        response = await original(request, **options)
        stored.set()
        await may_answer.wait()
        return response

    monkeypatch.setattr(client.stub, method, held)
    return stored, may_answer


async def written(session: Session) -> list[str]:
    texts = [each.text for each in await contents(session) if isinstance(each, Message) and each.role == Role.USER]
    return list(dict.fromkeys(texts))  # A queued message comes again when its turn begins.


@leaves_no_task
async def test_a_cancelled_message_gives_up_its_place_and_the_rest_keep_theirs(
    demo_url: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    client = Client(demo_url)
    asked, may_answer = hold(client, "get_user", monkeypatch)
    async with client.session() as session:
        one, two, three = (asyncio.create_task(session.send(text)) for text in ["one", "two", "three"])
        await asked.wait()
        two.cancel()
        await asyncio.wait([two])
        may_answer.set()
        await asyncio.gather(one, three)
        assert await written(session) == ["one", "three"]


@leaves_no_task
async def test_a_stop_withdraws_more_waiting_messages_than_it_can_name(
    demo_url: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    client = Client(demo_url)
    stored, _ = hold(client, "send_message", monkeypatch)
    async with client.session() as session:
        sends = asyncio.gather(*(session.send(f"cancel my order {n}") for n in range(100)), return_exceptions=True)
        await stored.wait()
        await session.stop()
        assert {error and error_reason(error) for error in await sends} == {ErrorReason.WITHDRAWN}
        assert await written(session) == ["cancel my order 0"]
        assert session.id


@leaves_no_task
async def test_the_loop_ends_on_a_session_that_only_a_stop_has_reached(
    demo_url: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    client = Client(demo_url)
    monkeypatch.setattr(client.stub, "send_message", AsyncMock(side_effect=ConnectError(Code.UNAVAILABLE, "down")))
    monkeypatch.setattr("sidecall._api.back_off", back_off := AsyncMock())
    async with client.session() as session:
        with pytest.raises(ConnectError):
            await session.send("hello")
        assert back_off.await_count == 5
        await session.stop()
        assert await contents(session) == []
        assert session.id


@leaves_no_task
async def test_a_first_message_is_its_writers_though_the_server_was_down_when_it_was_written(
    demo_url: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    users = iter(["ann"])

    async def headers() -> dict[str, str]:
        return {"authorization": f"Bearer {next(users, 'bob')}"}

    client, tries = Client(demo_url, headers=headers), count()
    get_user = client.stub.get_user

    async def lost_once(request: GetUserRequest, **_: object) -> object:
        response = await get_user(request)
        if next(tries) == 0:
            raise ConnectError(Code.UNAVAILABLE, "down")
        return response

    monkeypatch.setattr(client.stub, "get_user", lost_once)
    async with client.session() as session:
        with pytest.raises(ConnectError) as refusal:
            await session.send("hello")
    assert error_reason(refusal.value) == ErrorReason.USER_CHANGED


@leaves_no_task
async def test_leaving_releases_a_claim_whose_handler_has_not_started(
    demo_url: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("sidecall._session.LAST_DELIVERY_SECONDS", 60)
    monkeypatch.setattr("sidecall._tool_runner.HEAD_START_SECONDS", 0.01)
    client = Client(demo_url)
    client.tool("cart.add")(handler := Mock(return_value=1))
    granted, may_answer = hold(client, "claim_tool_call", monkeypatch)
    async with client.session() as first:
        await first.send("add boots to cart")
        await granted.wait()
    may_answer.set()
    async with client.session(first.id) as second:
        assert (await last_call(second)).state == ToolCallState.SUCCEEDED
    assert handler.call_count == 1


@leaves_no_task
async def test_a_result_goes_without_a_manifest_that_is_at_fault(
    demo_url: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    client = Client(demo_url)
    client.tool("cart.add")(lambda _: 1)
    submit = client.stub.submit_tool_result

    async def fussy(request: Any, **_: object) -> object:
        if request.manifest:
            raise ConnectError(Code.INVALID_ARGUMENT, "no", [ErrorDetail(reason=ErrorReason.INVALID_MANIFEST)])
        return await submit(request)

    monkeypatch.setattr(client.stub, "submit_tool_result", fussy)
    async with client.session() as session:
        await session.send("add boots to cart")
        assert (await last_call(session)).state == ToolCallState.SUCCEEDED
