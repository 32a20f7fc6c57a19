"""The app's own code fails, commands race, and the database goes back, against the demo shop."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from contextvars import ContextVar
from pathlib import Path
from unittest.mock import Mock

import pytest
from connectrpc.code import Code
from connectrpc.errors import ConnectError
from sidecall import Client, Session, TextDelta
from sidecall._api import retry
from sidecall.v1.session_pb import RunState
from sidecall.v1.session_service_pb import GetSessionRequest, SendMessageRequest, StopRunRequest, SubscribeRequest
from sidecall.v1.timeline_pb import Message
from sidecall.v1.tool_pb import Manifest, ManifestTool, ToolCall, ToolCallState
from test_session import contents, last_call, leaves_no_task


def back_up(database: Path) -> Callable[[], None]:
    def for_each_table(statement: str) -> None:
        tables = ["sessions", "entries", "items", "requests", "setups", "listings", "heads", "setup_uses"]
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            connection.executescript(f"BEGIN IMMEDIATE; {'; '.join(map(statement.format, tables))}; COMMIT")

    for_each_table("CREATE TABLE {0}_copy AS SELECT * FROM {0}")
    return lambda: for_each_table("DELETE FROM {0}; INSERT INTO {0} SELECT * FROM {0}_copy")


async def say(session: Session, text: str) -> list[str]:
    await session.send(text)
    return [each.text for each in await contents(session) if isinstance(each, Message)]


async def until_call(session: Session, state: ToolCallState) -> None:
    async for event in session.events(forever=True):
        call = getattr(getattr(event.kind and event.kind.value, "content", None), "value", None)
        if isinstance(call, ToolCall) and (call.name, call.state) == ("cart.add", state):
            return


@leaves_no_task
async def test_a_message_after_a_restore_is_answered(own_demo: tuple[str, Path]) -> None:
    url, database = own_demo
    deltas: list[TextDelta] = []
    async with Client(url).session(on_text=deltas.append) as session:
        await say(session, "hello")
        restore = back_up(database)
        for _ in range(2):
            await say(session, "hello")
        restore()
        deltas.clear()
        said = await say(session, "hello again")
    assert said == ["hello again", "".join(delta.text for delta in deltas)]


@leaves_no_task
async def test_the_loop_does_not_wait_for_a_command_that_a_restore_undid(
    own_demo: tuple[str, Path], monkeypatch: pytest.MonkeyPatch
) -> None:
    url, database = own_demo
    is_restored = False
    client = Client(url)
    async with client.session() as first:
        await say(first, "hello")
    restore, subscribe = back_up(database), client.stub.subscribe

    def once_restored(request: SubscribeRequest) -> object:
        if not is_restored:
            raise ConnectError(Code.UNAVAILABLE, "down")
        return subscribe(request)

    monkeypatch.setattr(client.stub, "subscribe", once_restored)
    async with client.session(first.id) as second:
        await second.send("lost")
        await client.stub.stop_run(StopRunRequest(session_id=first.id))  # So that the run writes no more.
        restore()
        is_restored = True
        assert len(await contents(second)) == 2


@leaves_no_task
async def test_headers_that_never_come_fail_the_command(demo_url: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("sidecall._api.TIMEOUT_MS", 1)
    monkeypatch.setattr("sidecall._api.MAX_ATTEMPTS", 2)
    async with Client(demo_url, headers=asyncio.Future).session() as session:
        with pytest.raises(ConnectError, match="headers") as failure:
            await session.send("hello")
    assert failure.value.code == Code.DEADLINE_EXCEEDED


@pytest.mark.parametrize("error", [ConnectError(Code.FAILED_PRECONDITION, "no token"), TimeoutError()])
@pytest.mark.parametrize("rpc", ["subscribe", "claim_tool_call", "submit_tool_result"])
@leaves_no_task
async def test_an_error_from_the_headers_is_raised_and_the_next_loop_goes_on(
    demo_url: str, error: Exception, rpc: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    is_due: ContextVar[bool] = ContextVar("is_due", default=False)
    errors = [error]

    async def headers() -> dict[str, str]:
        if is_due.get() and errors:
            raise errors.pop()
        return {}

    def call(*args: object, **options: object) -> object:
        is_due.set(True)
        return original(*args, **options)

    client = Client(demo_url, headers=headers)
    client.tool("cart.add")(handler := Mock(return_value=1))
    original = getattr(client.stub, rpc)
    monkeypatch.setattr(client.stub, rpc, call)
    async with client.session() as session:
        await session.send("add boots to cart")
        with pytest.raises(ConnectError) as failure:
            await contents(session)
        assert (failure.value.code, failure.value.__cause__) == (Code.UNAUTHENTICATED, error)
        assert (await last_call(session)).state == ToolCallState.SUCCEEDED
    assert handler.call_count == 1


@pytest.mark.parametrize("error", [asyncio.CancelledError(), BaseException(), StopIteration()], ids=repr)
@leaves_no_task
async def test_an_unusual_exception_fails_the_call(demo_url: str, error: BaseException) -> None:
    client = Client(demo_url)

    @client.tool("cart.add")
    def fail(_: object) -> None:
        raise error

    async with client.session() as session:
        await session.send("add boots to cart")
        call = await last_call(session)
    assert call.state == ToolCallState.FAILED
    assert type(error).__name__ in call.reason


@leaves_no_task
async def test_a_task_group_that_fails_is_not_taken_for_a_cancellation(demo_url: str) -> None:
    client = Client(demo_url)

    async def child() -> None:
        raise KeyError

    @client.tool("cart.add")
    async def fail(_: object) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(child())

    async with client.session() as session:
        await session.send("add boots to cart")
        assert (await last_call(session)).state == ToolCallState.FAILED


@pytest.mark.parametrize("error", [ValueError(), TimeoutError()], ids=repr)
@leaves_no_task
async def test_an_error_from_on_text_is_raised_and_loses_nothing(demo_url: str, error: Exception) -> None:
    errors = [error]

    def on_text(_: TextDelta) -> None:
        if errors:
            raise errors.pop()

    async with Client(demo_url).session() as first:
        await say(first, "hello")
    async with Client(demo_url).session(first.id, on_text=on_text) as second:
        await second.stop()
        with pytest.raises(type(error)):
            await contents(second)
        await contents(second)
        assert second.run.state == RunState.COMPLETED


@leaves_no_task
async def test_a_handler_that_is_registered_late_runs(demo_url: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("sidecall._tool_runner.HEAD_START_SECONDS", 0.01)
    client, manifest = Client(demo_url), Manifest(tools=[ManifestTool(name="cart.add")])
    sent = await client.stub.send_message(SendMessageRequest(text="add boots to cart", manifest=manifest, wait=True))
    async with client.session(sent.session_id) as session:
        await until_call(session, ToolCallState.REQUESTED)
        await asyncio.sleep(0)
        client.tool("cart.add")(lambda _: 1)
        assert (await last_call(session)).state == ToolCallState.SUCCEEDED


@leaves_no_task
async def test_a_stop_reaches_a_first_message_whose_send_was_cancelled(
    demo_url: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    client = Client(demo_url)  # The run waits for an approval, so it cannot end before the stop.
    send_message, stored = client.stub.send_message, asyncio.Future[str]()

    async def never_answered(request: SendMessageRequest, **_: object) -> None:
        stored.set_result((await send_message(request)).session_id)
        await asyncio.Future()

    monkeypatch.setattr(client.stub, "send_message", never_answered)
    async with client.session() as session:
        sending = asyncio.create_task(session.send("cancel my order"))
        session_id = await stored
        sending.cancel()
        await asyncio.wait([sending])
        await session.stop()
    snapshot = (await client.stub.get_session(GetSessionRequest(session_id=session_id))).session
    assert snapshot and snapshot.run
    assert snapshot.run.state == RunState.STOPPED


@leaves_no_task
async def test_a_stop_with_no_session_does_nothing_and_two_first_sends_make_one(demo_url: str) -> None:
    async with Client(demo_url).session() as session:
        await session.stop()
        assert (await contents(session), session.id) == ([], "")
        await asyncio.gather(session.send("one"), session.send("two"))
        assert {"one", "two"} < {each.text for each in await contents(session) if isinstance(each, Message)}


@leaves_no_task
async def test_no_command_starts_after_leaving(demo_url: str) -> None:
    asked, may_answer = asyncio.Event(), asyncio.Event()

    async def headers() -> dict[str, str]:
        asked.set()
        await may_answer.wait()
        return {}

    async with Client(demo_url, headers=headers).session() as session:
        first, second = asyncio.create_task(session.send("one")), asyncio.create_task(session.send("two"))
        await asked.wait()
    may_answer.set()
    await first
    for command in [second, Client(demo_url).session().stop()]:
        with pytest.raises(RuntimeError, match="async with"):
            await command


@leaves_no_task
async def test_a_cancellation_that_comes_with_the_response_is_kept() -> None:
    async def rpc(_: object, **__: object) -> None:
        # As `asyncio.wait_for` does in Python 3.11, which Connect calls.
        with suppress(asyncio.CancelledError):
            await asyncio.Future()

    task = asyncio.create_task(retry(rpc, None))
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()


@leaves_no_task
async def test_a_wrong_url_is_an_error_rather_than_a_wait(demo_url: str) -> None:
    async with Client(f"{demo_url}/wrong").session("id") as session:
        with pytest.raises(ConnectError):
            await contents(session)
