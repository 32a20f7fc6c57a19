"""What a user gets: the generated code, the wheel, and the samples in docs/python.md."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


def run(*command: str | Path, cwd: Path) -> str:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, "PATH": path}, capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def samples(page: Path) -> list[str]:
    return re.findall(r"^```\w+\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def fresh_python(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    venv = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=venv)
    run("pip", "--python", venv, "install", "--disable-pip-version-check", root / "sdk/python", cwd=venv)
    return venv / "bin/python"


def test_gen_python_is_what_buf_makes_and_is_tracked(root: Path, tmp_path: Path) -> None:
    for template in ["sdk/python/buf.gen.yaml", "sdk/python/buf.gen.pb2.yaml"]:
        run("node_modules/.bin/buf", "generate", "--template", template, "--output", tmp_path, cwd=root)
    run("diff", "-ru", "--exclude=__pycache__", "gen/python", tmp_path / "gen/python", cwd=root)
    assert run("git", "ls-files", "--others", "--exclude=__pycache__", "gen/python", cwd=root) == ""


def test_the_wheel_is_typed_and_holds_only_the_public_protocol(fresh_python: Path) -> None:
    [package] = fresh_python.parents[1].glob("lib/*/site-packages/sidecall")
    assert sorted(path.name for path in package.glob("[!_]*")) == ["admin", "py.typed", "v1"]
    run(fresh_python, "-c", "from sidecall.admin.v1.key_service_connect import KeyServiceClient", cwd=package.parent)


def test_the_example_is_in_the_docs_and_runs(root: Path, fresh_python: Path, demo_url: str) -> None:
    example = root / "sdk/python/example.py"
    assert example.read_text() in samples(root / "docs/python.md")
    assert run(fresh_python, example, demo_url, cwd=fresh_python.parent).splitlines() == [
        "adding 1 x ridge",
        "I added the **Ridge Hiker** to your cart.",
        "approving order.cancel",
        "Order W-1042 is cancelled.",
    ]


def test_the_backend_sample_settles_a_deferred_call(root: Path, fresh_python: Path, tmp_path: Path) -> None:
    [sample] = [each for each in samples(root / "docs/python.md") if each.startswith("# post.py")]
    use = """
import asyncio
from os import environ

async def main():
    client = client_for(environ["SIDECALL_URL"], environ["SECRET_KEY"], environ["USER_ID"])
    await finish_render(client, environ["SESSION_ID"], environ["CALL_ID"])
    await tell_shipped(client, environ["SESSION_ID"])

asyncio.run(main())
"""
    printed = run("node", root / "test/conformance/deferred-call.mjs", fresh_python, "-c", sample + use, cwd=tmp_path)
    assert printed == "The worker settled the call once.\n"


def test_the_recipe_gives_typed_tools(root: Path, fresh_python: Path, tmp_path: Path) -> None:
    run("node", root / "dist/server/cli/main.js", "vendor", cwd=tmp_path)
    for sample in samples(root / "docs/protobuf.md") + samples(root / "docs/python.md"):
        if name := re.match(r"(?:#|//) (\S+)\n", sample):
            (tmp_path / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name[1]).write_text(sample)
    run(root / "node_modules/.bin/buf", "generate", "--template", "buf.gen.py.yaml", cwd=tmp_path)
    use = "import post; from tools import *; print(shelve(ShelveRequest(title='Emma')).to_json(), end='')"
    assert run(fresh_python, "-c", use, cwd=tmp_path) == '{"bookCount":1}'

    # In strict mode, an ignore comment that hides no error is itself an error.
    wrong_handler = 'client.tool("shelf.add", ShelveResponse)(shelve)  # type: ignore[arg-type]\n'
    (tmp_path / "wrong.py").write_text(
        f"from tools import client, shelve\nfrom gen.library.v1.library_pb import *\n{wrong_handler}"
    )
    modules = sorted(path.name for path in tmp_path.glob("*.py"))
    run("mypy", "--strict", "--python-executable", fresh_python, *modules, cwd=tmp_path)


def test_an_any_may_hold_what_its_file_imports_with_no_registry(root: Path, tmp_path: Path) -> None:
    (tmp_path / "note.proto").write_text('syntax = "proto3"; message Note { string text = 1; }')
    (tmp_path / "box.proto").write_text(
        'syntax = "proto3"; import "google/protobuf/any.proto"; import "note.proto";'
        "message Box { google.protobuf.Any held = 1; }"
    )
    template = '{"version": "v2", "plugins": [{"local": "protoc-gen-py", "out": "gen"}]}'
    run(root / "node_modules/.bin/buf", "generate", "--template", template, cwd=tmp_path)
    use = """
import asyncio, sys
from gen.box_pb import Box
from sidecall import Client
from sidecall.v1.tool_pb import ToolCall

client = Client("")
client.tool("echo", Box)(lambda box: box)
print(asyncio.run(client._handlers["echo"].run(ToolCall(input_json=sys.argv[1]))).value)
"""
    box = {"held": {"@type": "type.googleapis.com/Note", "text": "a"}}
    assert json.loads(run(sys.executable, "-c", use, json.dumps(box), cwd=tmp_path)) == box
