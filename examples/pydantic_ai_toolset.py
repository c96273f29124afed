"""A Pydantic AI chat that knows what earlier chats were told.

Run: python examples/pydantic_ai_toolset.py openai-chat:MODEL  (it needs the `pydantic-ai` extra)
It needs OPENAI_API_KEY, and OPENAI_BASE_URL for another provider or a local server. The memory is
./memory, or GRAPHMEM_STORE.
"""

import asyncio
import sys
import uuid

from pydantic_ai import Agent, ModelMessage

from graphmem import AsyncMemory
from graphmem.agents.pydantic_ai import memory_toolset


async def main(model: str) -> None:
    async with AsyncMemory(actor="assistant") as memory:
        toolset = memory_toolset(memory, only=["search", "facts", "history"])
        agent = Agent(model, instructions="Be brief.", toolsets=[toolset])
        chat = str(uuid.uuid4())
        messages: list[ModelMessage] = []
        print("Type a message. Ctrl-D ends the chat.", file=sys.stderr)
        for line in sys.stdin:
            result = await agent.run(line, message_history=messages)
            print(result.output)
            messages = result.all_messages()
            await memory.add(messages, session_id=chat, wait=False)
        await memory.flush()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(main(sys.argv[1]))
