"""The least that a script does: a loop on the default client, storing and checking nothing."""

import asyncio
import json
import sys
from pathlib import Path

from openai import AsyncOpenAI


async def main(prompts: Path, samples: int, concurrency: int, streams: bool) -> None:
    rows = [json.loads(line) for line in prompts.read_text().splitlines()]
    waiting = (row for row in rows for _ in range(samples))
    async with AsyncOpenAI() as client:

        async def work() -> None:
            for row in waiting:
                asked = {"messages": row["messages"], "max_completion_tokens": 2048}
                reply = await client.chat.completions.create(model="gpt-4", stream=streams, **asked)
                if streams:
                    deltas = [chunk.choices[0].delta async for chunk in reply if chunk.choices]
                    assert "".join(delta.content or "" for delta in deltas)

        await asyncio.gather(*(work() for _ in range(concurrency)))


asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), "--stream" in sys.argv))
