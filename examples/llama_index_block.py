"""A LlamaIndex chat that knows what earlier chats were told.

Run: python examples/llama_index_block.py  (it needs the `llama-index` extra)
The model is LlamaIndex's `Settings.llm`, whose default needs llama-index-llms-openai and
OPENAI_API_KEY. The memory is ./memory, or GRAPHMEM_STORE.
"""

import asyncio
import sys

from llama_index.core.agent.workflow import FunctionAgent

from graphmem import AsyncMemory
from graphmem.agents.llama_index import GraphmemBlock, WriteThroughMemory


async def main() -> None:
    async with AsyncMemory(actor="assistant") as memory:
        agent = FunctionAgent(system_prompt="Be brief.")
        chat = WriteThroughMemory.from_defaults(memory_blocks=[GraphmemBlock(memory=memory)])
        print("Type a message. Ctrl-D ends the chat.", file=sys.stderr)
        for line in sys.stdin:
            print(await agent.run(line, memory=chat))
        await memory.flush()


if __name__ == "__main__":
    asyncio.run(main())
