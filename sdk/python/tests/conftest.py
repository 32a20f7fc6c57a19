import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root() -> Path:
    return Path(__file__).parents[3]


@pytest.fixture(scope="session")
def demo_url(root: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    database = tmp_path_factory.mktemp("demo") / "demo.db"
    command = ["node", str(root / "dist/server/cli/main.js"), "demo", "--port", "0", "--db", str(database)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert demo.stdout
            url = re.search(r"http://\S+", demo.stdout.readline())
            assert url, "The demo did not start."
            yield url[0]
        finally:
            demo.terminate()
