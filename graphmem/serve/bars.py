"""The page's feed. The page keeps what it gets, so that moving a slider asks for nothing."""

import json
from typing import Annotated

from fastapi import APIRouter, Query, Response

from graphmem.serve.access import Readable

router = APIRouter(include_in_schema=False)


@router.get("/bars")
def feed(memory: Readable, after: Annotated[int, Query(ge=0)] = 0, epoch: str = "") -> Response:
    answer = memory.page_feed(after, epoch)
    return Response(json.dumps(answer, separators=(",", ":")), media_type="application/json")
