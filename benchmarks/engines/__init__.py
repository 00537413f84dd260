"""The same work on each engine. A function here sets up, and returns the call to be timed.

`counter(n)` gives n. `journal(n, path)` gives how many messages it has saved. `fan_out(n)` gives n results.
"""

import asyncio


def message(number: int) -> dict[str, str]:
    """1 KB that differs from every other message."""
    return {"role": "assistant", "content": (f"{number:07} " * 125)}


async def slow_call(number: int) -> int:
    await asyncio.sleep(0.05)
    return number
