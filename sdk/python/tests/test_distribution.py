"""What a user gets: the generated code, the wheel, and the samples in docs/python.md."""

import os
import re
import shutil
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


@pytest.fixture(scope="module")
def samples(root: Path) -> list[str]:
    return re.findall(r"^```\w+\n(.*?)^```", (root / "docs/python.md").read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def fresh_python(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    venv = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=venv)
    run("pip", "--python", venv, "install", "--disable-pip-version-check", root / "sdk/python", cwd=venv)
    return venv / "bin/python"


def test_gen_python_is_what_buf_makes_and_is_tracked(root: Path, tmp_path: Path) -> None:
    run("node_modules/.bin/buf", "generate", "--template", "sdk/python/buf.gen.yaml", "--output", tmp_path, cwd=root)
    run("diff", "-ru", "--exclude=__pycache__", "gen/python", tmp_path / "gen/python", cwd=root)
    assert run("git", "ls-files", "--others", "--exclude=__pycache__", "gen/python", cwd=root) == ""


def test_the_wheel_is_typed_and_holds_only_the_public_protocol(fresh_python: Path) -> None:
    [package] = fresh_python.parents[1].glob("lib/*/site-packages/sidecall")
    assert sorted(path.name for path in package.glob("[!_]*")) == ["py.typed", "v1"]


def test_the_example_is_in_the_docs_and_runs(root: Path, samples: list[str], fresh_python: Path, demo_url: str) -> None:
    example = root / "sdk/python/example.py"
    assert example.read_text() in samples
    assert run(fresh_python, example, demo_url, cwd=fresh_python.parent).splitlines() == [
        "adding 1 x ridge",
        "I added the **Ridge Hiker** to your cart.",
        "approving order.cancel",
        "Order W-1042 is cancelled.",
    ]


def test_the_recipe_gives_typed_tools(root: Path, samples: list[str], fresh_python: Path, tmp_path: Path) -> None:
    for folder in ["proto", "dist/protovalidate"]:
        shutil.copytree(root / folder, tmp_path / "node_modules/sidecall" / folder)
    for sample in samples:
        if name := re.match(r"(?:#|//) (\S+)\n", sample):
            (tmp_path / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name[1]).write_text(sample)
    run(root / "node_modules/.bin/buf", "generate", cwd=tmp_path)
    use = "from tools import *; print(add(AddRequest(quantity=2)).to_json(), end='')"
    assert run(fresh_python, "-c", use, cwd=tmp_path) == '{"itemCount":2}'

    # In strict mode, an ignore comment that hides no error is itself an error.
    wrong_handler = 'client.tool("cart.add", AddResponse)(add)  # type: ignore[arg-type]\n'
    (tmp_path / "wrong.py").write_text(
        f"from tools import add, client\nfrom gen.shop.v1.cart_pb import *\n{wrong_handler}"
    )
    run("mypy", "--strict", "--python-executable", fresh_python, "tools.py", "wrong.py", cwd=tmp_path)
