"""Asks the server at the first argument each of the other arguments at once. Prints the answers and its CPU time."""

import asyncio
import json
import sys
import time

from sidecall import Client

client = Client(sys.argv[1], agent="bench", headers={"authorization": "Bearer python"})


async def ask(question: str) -> str:
    pieces: list[str] = []
    async with client.session(on_text=lambda delta: pieces.append(delta.text)) as session:
        await session.send(question)
        async for _ in session:
            pass
    return "".join(pieces)


async def main() -> None:
    before = time.process_time()
    answers = await asyncio.gather(*map(ask, sys.argv[2:]))
    print(json.dumps({"answers": answers, "cpu": (time.process_time() - before) * 1e6}))


asyncio.run(main())
