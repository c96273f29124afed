"""Write to and read from memory in asyncio, several users at once.

Run: python examples/async_memory.py
"""

import asyncio

from graphmem import AsyncMemory


async def listen(memory: AsyncMemory, old: str, new: str) -> None:
    await memory.add(f"I live in {old}.", at="2024-01-10")
    await memory.add(f"I moved to {new} in March.", at="2024-06-10")


async def main() -> None:
    async with AsyncMemory(":memory:") as memory:
        ana, ben = memory.in_space("ana"), memory.in_space("ben")
        await asyncio.gather(listen(ana, "Lisbon", "Porto"), listen(ben, "Leeds", "York"))

        for user in (ana, ben):
            now = await user.facts("user", "residence")
            then = await user.as_of("2024-02").facts("user", "residence")
            print(f"{user.space}: {now[0].value} now, {then[0].value} in February 2024")

        async with asyncio.timeout(30):
            print(await ana.context("Where do I live?", budget=300))


if __name__ == "__main__":
    asyncio.run(main())
