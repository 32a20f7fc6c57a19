"""What the conformance cases do not reach, against the demo shop."""

import asyncio
import functools
import threading
from collections.abc import Awaitable, Callable
from typing import Any, ParamSpec
from uuid import uuid4

import pytest
from connectrpc.code import Code
from connectrpc.errors import ConnectError
from protobuf import Oneof
from sidecall import Client, Session, TextDelta, current_call
from sidecall.v1.event_pb import Event
from sidecall.v1.session_pb import RunState
from sidecall.v1.session_service_pb import GetSessionRequest
from sidecall.v1.timeline_pb import Message, Role
from sidecall.v1.tool_pb import ToolCall, ToolCallState

Fixtures = ParamSpec("Fixtures")


def leaves_no_task(test: Callable[Fixtures, Awaitable[None]]) -> Callable[Fixtures, None]:
    @functools.wraps(test)
    def run(*args: Fixtures.args, **kwargs: Fixtures.kwargs) -> None:
        async def checked() -> None:
            # Less than the time to a heartbeat, which would hide a loop that ends late.
            async with asyncio.timeout(12):
                await test(*args, **kwargs)
            assert asyncio.all_tasks() == {asyncio.current_task()}

        asyncio.run(checked())

    return run


@pytest.fixture
def client(demo_url: str) -> Client:
    return Client(demo_url, headers={"authorization": f"Bearer {uuid4()}"}, human_tools=["checkout.confirm"])


async def contents(session: Session) -> list[object]:
    return [item.content.value async for item in session if item.content]


async def last_call(session: Session) -> ToolCall:
    return [each for each in await contents(session) if isinstance(each, ToolCall)][-1]


@leaves_no_task
async def test_an_edit_or_a_grant_that_the_tool_lacks_is_refused_and_the_call_still_waits(client: Client) -> None:
    async with client.session() as session:
        await session.send("cancel my order")
        call = await last_call(session)
        assert call.summary == "Cancel order W-1042"
        with pytest.raises(ConnectError, match='"orderId", which is not editable'):
            await session.approve(call.call_id, input={"orderId": "W-1"})
        with pytest.raises(ConnectError, match="remember is not allowed"):
            await session.approve(call.call_id, remember="user")
        await session.approve(call.call_id, input={"orderId": "W-1042"})


@leaves_no_task
async def test_metadata_is_stored_with_its_message(client: Client) -> None:
    async with client.session() as session:
        await session.send("hello", metadata={"mode": "fast"})
        first = (await contents(session))[0]
    assert isinstance(first, Message)
    assert first.metadata_json == '{"mode": "fast"}'


@leaves_no_task
async def test_a_sync_handler_runs_off_the_loop_and_knows_its_call(client: Client) -> None:
    runs = []

    @client.tool("cart.add")
    def add(line: dict[str, Any]) -> list[int]:
        runs.append((current_call.get().call_id, threading.current_thread() is threading.main_thread()))
        return [line["quantity"]]

    async with client.session() as session:
        await session.send("add boots to cart")
        call = await last_call(session)
    assert runs == [(call.call_id, False)]
    assert call.result
    assert call.result.value == Oneof("json", "[1]")


@leaves_no_task
async def test_a_typed_handler_ignores_fields_that_its_message_lacks(client: Client) -> None:
    client.tool("cart.add", Event)(lambda _: Event(item_id=7))
    async with client.session() as session:
        await session.send("add boots to cart")
        call = await last_call(session)
    assert call.result
    assert call.result.value == Oneof("json", '{"itemId":7}')


@pytest.mark.parametrize(
    "result",
    [
        object(),
        float("nan"),
        "\ud800",
        "x" * 300_000,
        functools.reduce(lambda inner, _: [inner], range(70), list[Any]()),
    ],
    ids=["not JSON", "NaN", "half a character", "too large", "too deep for the server"],
)
@leaves_no_task
async def test_an_unusable_result_says_that_the_tool_ran(client: Client, result: object) -> None:
    client.tool("cart.add")(lambda _: result)
    async with client.session() as session:
        await session.send("add boots to cart")
        call = await last_call(session)
    assert call.state == ToolCallState.FAILED
    assert "The tool ran" in call.reason


@leaves_no_task
async def test_the_loop_ends_at_an_approval_and_goes_on_after_it(client: Client) -> None:
    async with client.session() as first:
        await first.send("cancel my order")
        call = await last_call(first)
        assert call.state == ToolCallState.AWAITING_APPROVAL
        assert await contents(first) == []
    async with client.session(first.id) as second:
        assert await last_call(second) == call
        await second.deny(call.call_id, "I want it")
        assert (await last_call(second)).state == ToolCallState.DENIED
        assert second.run.state == RunState.COMPLETED


@leaves_no_task
async def test_the_loop_ends_at_a_human_tool(client: Client) -> None:
    client.tool("cart.read")(lambda _: "1x boots")
    async with client.session() as session:
        await session.send("checkout")
        call = await last_call(session)
        assert (call.name, call.state) == ("checkout.confirm", ToolCallState.REQUESTED)
        await session.answer(call.call_id, {"approved": True})
        assert (await last_call(session)).state == ToolCallState.SUCCEEDED


@leaves_no_task
async def test_the_loop_ends_at_once_after_a_stop_with_no_effect(client: Client) -> None:
    async with client.session() as session:
        await session.send("hello")
        await contents(session)
        # The heartbeat that follows the answer would end the first of these loops in any case.
        for _ in range(2):
            await session.stop()
            assert await contents(session) == []


@leaves_no_task
async def test_leaving_cancels_a_handler(client: Client) -> None:
    started, cancelled = asyncio.Event(), asyncio.Event()

    @client.tool("cart.add")
    async def hang(_: object) -> None:
        started.set()
        try:
            await asyncio.Future()
        except asyncio.CancelledError:
            cancelled.set()

    async with client.session() as session:
        await session.send("add boots to cart")
        await started.wait()
    assert cancelled.is_set()


@leaves_no_task
async def test_leaving_delivers_the_result_of_a_handler_that_has_run(
    client: Client, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("sidecall._session.LAST_DELIVERY_SECONDS", 60)
    ran = asyncio.Event()

    @client.tool("cart.add")
    async def add(_: object) -> None:
        ran.set()

    async with client.session() as first:
        await first.send("add boots to cart")
        await ran.wait()
    async with client.session(first.id) as second:
        assert (await last_call(second)).state == ToolCallState.SUCCEEDED


@leaves_no_task
async def test_deltas_add_up_to_the_answer(held_demo: tuple[str, Callable[[str], None]]) -> None:
    url, allow_words = held_demo
    deltas: list[TextDelta] = []

    def on_text(delta: TextDelta) -> None:
        deltas.append(delta)
        allow_words("Infinity")

    # The rest is written only once the first word has been heard.
    allow_words("1")
    async with Client(url).session(on_text=on_text) as session:
        await session.send("hello")
        said = await contents(session)
    assert len(deltas) > 1
    assert said[1:] == [Message(role=Role.ASSISTANT, text="".join(delta.text for delta in deltas))]


@leaves_no_task
async def test_headers_are_asked_for_each_request_and_a_refusal_is_raised(demo_url: str) -> None:
    async def headers() -> dict[str, str]:
        return {"authorization": f"Bearer {user}"}

    async with Client(demo_url, headers=headers).session() as session:
        user = uuid4()
        await session.send("hello")
        user = uuid4()
        with pytest.raises(ConnectError) as refusal:
            await contents(session)
    assert refusal.value.code == Code.NOT_FOUND


@leaves_no_task
async def test_the_stub_sends_the_headers_unless_a_call_has_its_own(client: Client) -> None:
    async with client.session() as session:
        await session.send("hello")
        await contents(session)
    request = GetSessionRequest(session_id=session.id)
    snapshot = (await client.stub.get_session(request)).session
    assert snapshot
    assert (snapshot.id, snapshot.title) == (session.id, session.title)
    with pytest.raises(ConnectError) as refusal:
        await client.stub.get_session(request, headers={"Authorization": "Bearer another"})
    assert refusal.value.code == Code.NOT_FOUND


@leaves_no_task
async def test_a_cancelled_command_is_not_retried() -> None:
    connections: asyncio.Queue[asyncio.StreamWriter] = asyncio.Queue()
    async with await asyncio.start_server(lambda _, writer: connections.put_nowait(writer), "127.0.0.1", 0) as silent:
        async with Client(f"http://127.0.0.1:{silent.sockets[0].getsockname()[1]}").session() as session:
            sending = asyncio.create_task(session.send("hello"))
            connection = await connections.get()
            sending.cancel()
            await asyncio.wait([sending])
        connection.close()
    assert sending.cancelled()


@leaves_no_task
async def test_a_session_must_be_entered(client: Client) -> None:
    with pytest.raises(RuntimeError, match="async with"):
        await client.session().send("hello")
