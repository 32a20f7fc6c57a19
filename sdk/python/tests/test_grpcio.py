"""The client beside the newest grpcio and Google's protobuf, and the guide in docs/own-backend.md."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from protobuf import Oneof
from sidecall import Client
from sidecall.v1.timeline_pb import Message, Role
from sidecall.v1.tool_pb import ToolCall, ToolCallState
from test_distribution import run

Start = Callable[..., str]


@pytest.fixture(scope="module")
def app(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with the guide's files and packages, in which its code has been generated."""
    app = tmp_path_factory.mktemp("app")
    run(sys.executable, "-m", "venv", "--without-pip", ".venv", cwd=app)
    run("pip", "--python", ".venv", "install", "--no-compile", "grpcio-tools", root / "sdk/python", cwd=app)
    (app / "package.json").write_text("{}")
    (app / "node_modules/.bin").mkdir(parents=True)
    for name in ["@bufbuild", "@connectrpc", ".bin/buf"]:
        (app / "node_modules" / name).symlink_to(root / "node_modules" / name)
    (app / "node_modules/sidecall").symlink_to(root)
    for name, path in json.loads((root / "package.json").read_text())["bin"].items():
        (app / "node_modules/.bin" / name).symlink_to(root / path)
    guide = (root / "docs/own-backend.md").read_text()
    for sample, name in re.findall(r"^```\w+\n((?:#|//) (\S+)\n.*?)^```", guide, re.DOTALL | re.MULTILINE):
        (app / name).parent.mkdir(parents=True, exist_ok=True)
        (app / name).write_text(sample)
    run("sh", "-ec", ". .venv/bin/activate; . ./generate.sh", cwd=app)
    return app


@pytest.fixture
def start(app: Path) -> Iterator[Start]:
    """Starts a program that lasts as long as the test, and gives its first line."""
    with ExitStack() as stack:

        def start(*command: str) -> str:
            process = stack.enter_context(subprocess.Popen(command, cwd=app, stdout=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            assert process.stdout
            return process.stdout.readline()

        yield start


@pytest.fixture
def served(start: Start, app: Path, monkeypatch: pytest.MonkeyPatch) -> dict[str, str]:
    """Starts `sidecall serve` as the guide does, and gives its URLs."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setenv("ORDERS_ADDRESS", f"127.0.0.1:{free.getsockname()[1]}")
    sidecall = "node_modules/.bin/sidecall"
    for name, kind in {"SECRET_KEY": "secret", "MANAGEMENT_TOKEN": "management"}.items():
        monkeypatch.setenv(name, run(sidecall, "keys", "create", "--kind", kind, cwd=app).strip())
    urls: dict[str, str] = json.loads(start(sidecall, "serve", "--port", "0", "--grpc-port", "0"))
    monkeypatch.setenv("SIDECALL_URL", urls["url"])
    return urls


async def converse(url: str, user: str, texts: list[str], answer_count: int) -> list[str]:
    """Approves each call, and gives what the assistant says."""
    headers = {"Authorization": f"Bearer {os.environ['SECRET_KEY']}", "Sidecall-User": user}
    said: list[str] = []
    async with asyncio.timeout(60), Client(url, headers=headers).session() as session:
        await session.send(texts.pop(0))
        async for event in session.events(forever=True):
            match event.kind and event.kind.field == "item" and event.kind.value.content:
                case Oneof(value=ToolCall(state=ToolCallState.AWAITING_APPROVAL) as call):
                    await session.approve(call.call_id)
                case Oneof(value=Message(role=Role.ASSISTANT, text=text)):
                    said.append(text)
                    if len(said) == answer_count:
                        break
                    if texts:
                        await session.send(texts.pop(0))
    return said


def test_the_guides_service_gives_tools_and_posts_what_the_feed_tells_it(served: dict[str, str], start: Start) -> None:
    assert "listening" in start(".venv/bin/python", "service.py")
    [refused] = asyncio.run(converse(served["url"], "bob", ["cancel W-1042"], 1))
    assert "You have no such order." in refused

    listed, *rest = asyncio.run(converse(served["url"], "ann", ["my orders?", "cancel W-1042"], 3))
    assert listed == 'The service says {"orderIds":["W-1042"]}'
    assert sorted(rest) == ["The service says {}", "Your refund is on its way."]


def test_stubs_that_an_app_generates_for_grpcio_join_the_package(served: dict[str, str], app: Path) -> None:
    (app / "stubs").mkdir()
    protos = app / "third_party/sidecall/proto"
    outputs = ["--python_out=stubs", "--grpc_python_out=stubs"]
    run(".venv/bin/python", "-m", "grpc_tools.protoc", f"-I{protos}", *outputs, *protos.rglob("*.proto"), cwd=app)
    use = """
import os, sys
sys.path.append("stubs")
import grpc
from sidecall import Client
from sidecall.admin.v1 import event_service_pb2, event_service_pb2_grpc
from sidecall.v1 import options_pb2, session_service_pb2, session_service_pb2_grpc
from orders.v1 import orders_pb2

print(orders_pb2.DESCRIPTOR.services_by_name["OrderService"].methods[0].GetOptions().Extensions[options_pb2.tool].name)
channel = grpc.insecure_channel(sys.argv[1].removeprefix("http://"))
as_eve = [("authorization", "Bearer " + os.environ["SECRET_KEY"]), ("sidecall-user", "eve")]
session_service_pb2_grpc.SessionServiceStub(channel).Post(session_service_pb2.PostRequest(text="Hi"), metadata=as_eve)
request = event_service_pb2.ListEventsRequest(page_size=200)
as_admin = [("authorization", "Bearer " + os.environ["MANAGEMENT_TOKEN"])]
events = event_service_pb2_grpc.EventServiceStub(channel).ListEvents(request, metadata=as_admin).events
print(*(event.item.message.text for event in events if event.user_id == "eve" and event.HasField("item")))
"""
    assert run(".venv/bin/python", "-c", use, served["grpcUrl"], cwd=app).splitlines() == ["order.list", "Hi"]
