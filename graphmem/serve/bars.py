"""The page's feed. The page keeps what it gets, so that moving a slider asks for nothing."""

import json

from fastapi import APIRouter, Response

from graphmem.serve.access import Readable

router = APIRouter(include_in_schema=False)


@router.get("/bars")
def feed(memory: Readable, cursor: str = "") -> Response:
    answer = memory.page_feed(cursor)
    return Response(json.dumps(answer, separators=(",", ":")), media_type="application/json")
