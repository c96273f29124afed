"""An OpenAI Agents SDK chat that knows what earlier chats were told.

Run: python examples/openai_agents_session.py MODEL  (it needs the `openai-agents` extra)
It needs OPENAI_API_KEY, and OPENAI_BASE_URL for another provider or a local server. The memory is
./memory, or GRAPHMEM_STORE.
"""

import asyncio
import sys
import uuid

from agents import Agent, OpenAIProvider, RunConfig, Runner, SQLiteSession

from graphmem import AsyncMemory
from graphmem.agents.openai_agents import GraphmemSession, memory_tools


async def main(model: str) -> None:
    async with AsyncMemory(actor="assistant") as memory:
        tools = memory_tools(memory, only=["search", "facts", "history"])
        agent = Agent(name="Assistant", instructions="Be brief.", model=model, tools=tools)
        session = GraphmemSession(memory, SQLiteSession(str(uuid.uuid4())))
        config = RunConfig(
            call_model_input_filter=session.recall,
            model_provider=OpenAIProvider(use_responses=False),
            tracing_disabled=True,
        )
        print("Type a message. Ctrl-D ends the chat.", file=sys.stderr)
        for line in sys.stdin:
            print((await Runner.run(agent, line, session=session, run_config=config)).final_output)
        await memory.flush()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(main(sys.argv[1]))
