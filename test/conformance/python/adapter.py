"""Drives the Python client for the conformance runner. See docs/conformance.md."""

import asyncio
import sys
from collections.abc import Awaitable
from typing import Any, Literal

from connectrpc.errors import ConnectError
from protobuf import Oneof
from sidecall import Client, Session, TextDelta, _follower, current_call, error_reason
from sidecall.conformance.v1 import conformance_pb as pb
from sidecall.conformance.v1.conformance_pb import Payload
from sidecall.v1.event_pb import Event


def report(kind: Oneof[Any, Any]) -> None:
    print(pb.Report(kind=kind).to_json(), flush=True)


def report_handler(field: str, payload: Payload) -> None:
    report(Oneof(field, pb.HandlerRun(call_id=current_call.get().call_id, input=payload)))


def report_text(delta: TextDelta) -> None:
    report(Oneof("event", Event(item_id=delta.item_id, kind=Oneof[Literal["delta"], str]("delta", delta.text))))


def create_client(options: pb.Open) -> Client:
    json = {pb.Protocol.CONNECT_BINARY: False, pb.Protocol.CONNECT_JSON: True}[options.protocol]
    client = Client(options.base_url, json=json, headers={"authorization": options.authorization}, human_tools=["ask"])

    @client.tool("echo", Payload)
    @client.tool("guarded", Payload)
    async def echo(payload: Payload) -> Payload:
        report_handler("handler_started", payload)
        return payload

    @client.tool("fail", Payload)
    async def fail(payload: Payload) -> Payload:
        report_handler("handler_started", payload)
        raise RuntimeError(payload.text)

    @client.tool("flood", Payload)
    async def flood(payload: Payload) -> Payload:
        report_handler("handler_started", payload)
        return Payload(text=payload.text * 3_000_000)

    @client.tool("hang", Payload)
    async def hang(payload: Payload) -> None:
        report_handler("handler_started", payload)
        try:
            await asyncio.Future()
        finally:
            report_handler("handler_aborted", payload)

    return client


def perform(session: Session, command: object) -> Awaitable[None]:
    match command:
        case str():
            return session.send(command)
        case pb.Decide(approved=True):
            return session.approve(command.call_id)
        case pb.Decide():
            return session.deny(command.call_id, command.reason)
        case pb.Answer():
            return session.answer(command.call_id, command.result)
        case pb.Stop():
            return session.stop()
    raise ValueError(f"Unknown command: {command!r}")


async def report_events(session: Session) -> None:
    try:
        async for event in session.events(forever=True):
            report(Oneof("event", event))
    except ConnectError as error:
        report(Oneof("follow_error", error.code.value))


async def report_outcome(session: Session, command: pb.Command) -> None:
    done = pb.Done(id=command.id)
    try:
        await perform(session, command.kind and command.kind.value)
    except ConnectError as error:
        done.error_code, done.error_reason = error.code.value, error_reason(error)
    report(Oneof("done", done))


async def read_command() -> pb.Command | None:
    line = await asyncio.to_thread(sys.stdin.buffer.readline)
    return pb.Command.from_json(line) if line else None


async def main() -> None:
    first = await read_command()
    assert first and first.kind
    options = first.kind.value
    assert isinstance(options, pb.Open)
    if not options.stalls:
        # Cases count streams and snapshots, so the client must not take a slow machine for a proxy that buffers.
        _follower.FIRST_UPDATE_SECONDS = _follower.SILENCE_SECONDS
    session = create_client(options).session(options.session_id, on_text=report_text if options.deltas else None)
    async with asyncio.TaskGroup() as tasks, session:
        tasks.create_task(report_events(session))
        report(Oneof("done", pb.Done(id=first.id)))
        while command := await read_command():
            tasks.create_task(report_outcome(session, command))


asyncio.run(main())
