"""A chat in which the model reads and writes memory by calling tools.

Run: python examples/function_calling.py MODEL
It needs OPENAI_API_KEY, and OPENAI_BASE_URL for another provider or a local server. The memory is
./memory, or GRAPHMEM_STORE, so a second run knows what the first was told.
"""

import sys
from datetime import UTC, datetime
from typing import Any

from openai import OpenAI

from graphmem import Memory
from graphmem.agents import Tools

MOST_STEPS = 10
SYSTEM = (
    "You have a long-term memory. Search it before you answer a question about the user, and "
    "store what they tell you about themselves. Today is {today}."
)


def respond(client: OpenAI, model: str, tools: Tools, messages: list[Any]) -> str:
    for _ in range(MOST_STEPS):
        completion = client.chat.completions.create(
            model=model, messages=messages, tools=tools.definitions()
        )
        reply = completion.choices[0].message
        messages.append(reply)
        if not reply.tool_calls:
            return reply.content or ""
        messages += [tools.dispatch(call) for call in reply.tool_calls]
    return f"(no answer after {MOST_STEPS} steps)"


def main(model: str) -> None:
    messages = [{"role": "system", "content": SYSTEM.format(today=datetime.now(UTC).date())}]
    with OpenAI() as client, Memory(actor="assistant") as memory:
        tools = Tools(memory)
        print("Type a message. Ctrl-D ends the chat.", file=sys.stderr)
        for line in sys.stdin:
            messages.append({"role": "user", "content": line})
            print(respond(client, model, tools, messages))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
