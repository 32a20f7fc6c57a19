import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root() -> Path:
    return Path(__file__).parents[3]


@contextmanager
def run_demo(root: Path, folder: Path, *options: str, **env: str) -> Iterator[tuple[str, Callable[[str], None]]]:
    """Gives the demo's URL, and a function that writes a line to it."""
    command = ["node", *options, str(root / "dist/server/cli/main.js"), "demo", "--port", "0", "--db", "demo.db"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, env=os.environ | env, stdin=pipe, stdout=pipe, text=True) as demo:
        try:
            assert demo.stdout
            url = re.search(r"http://\S+", demo.stdout.readline())
            assert url, "The demo did not start."
            yield url[0], lambda line: print(line, file=demo.stdin, flush=True)
        finally:
            demo.terminate()


@pytest.fixture(scope="session")
def demo_url(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    with run_demo(root, tmp_path_factory.mktemp("demo")) as (url, _):
        yield url


@pytest.fixture
def held_demo(root: Path, tmp_path: Path) -> Iterator[tuple[str, Callable[[str], None]]]:
    """A demo that writes only as many words as it is told to: a number, or "Infinity"."""
    with run_demo(root, tmp_path, "--import", (root / "test/held-pauses.mjs").as_uri(), HELD_PAUSE_MS="25") as demo:
        yield demo


@pytest.fixture
def own_demo(held_demo: tuple[str, Callable[[str], None]], tmp_path: Path) -> tuple[str, Path]:
    """A demo's URL and its database, for a test that changes that from outside."""
    url, allow_words = held_demo
    allow_words("Infinity")
    return url, tmp_path / "demo.db"
