"""A web service that gives each of its end users a space of their own.

Run: python examples/user_service.py  (it needs the `serve` extra), and then

    curl localhost:8000/messages -H 'X-User: ana' --json '{"text": "I live in Porto."}'
    curl 'localhost:8000/context?question=where+do+I+live' -H 'X-User: ana'
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import uvicorn
from fastapi import Body, Depends, FastAPI, Header, Request
from fastapi.responses import JSONResponse, PlainTextResponse

from graphmem import AsyncMemory, InputError


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, AsyncMemory]]:
    # One for the process: it holds the connections, the models and the caches.
    async with AsyncMemory(actor="assistant") as memory:
        yield {"memory": memory}


app = FastAPI(lifespan=lifespan)


async def users_memory(request: Request, x_user: Annotated[str, Header()]) -> AsyncMemory:
    """X-User stands in for your own sign-in. Take the id from there, never from the client."""
    memory: AsyncMemory = request.state.memory
    return memory.in_space(f"user:{x_user}")


UsersMemory = Annotated[AsyncMemory, Depends(users_memory)]


@app.post("/messages", status_code=204)
async def hear(memory: UsersMemory, text: Annotated[str, Body(embed=True)]) -> None:
    # The text is durable and searchable on return. Facts are extracted from it in the background.
    await memory.add(text, session_id="chat", wait=False)


@app.get("/context", response_class=PlainTextResponse)
async def recall(memory: UsersMemory, question: str) -> str:
    return str(await memory.context(question, budget=500))


@app.delete("/me", status_code=204)
async def leave(memory: UsersMemory) -> None:
    await memory.erase(everything=True)


@app.exception_handler(InputError)
async def refuse(request: Request, error: InputError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, status_code=422)


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=8000)
