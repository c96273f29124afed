"""graphmem behind the same few calls as the peers, through its public API."""

import os

from bench.speed import model, texts
from bench.speed.texts import Layout
from graphmem import Candidate, Embedder, Extraction, ExtractionRequest, Memory


class Reader:
    """Gives the scripted model's facts with no HTTP, to fill a store quickly."""

    def extract(self, request: ExtractionRequest) -> Extraction:
        facts = [
            Candidate(
                text=fact.text,
                quote=fact.text,
                turn=turn.index,
                subject=fact.subject,
                predicate=fact.topic.predicate,
                value=fact.value,
            )
            for turn in request.turns
            for fact in texts.read(turn.text)
        ]
        return Extraction(facts=facts)


class Graphmem:
    def __init__(self, address: str, embedder: Embedder, url: str) -> None:
        os.environ |= {"GRAPHMEM_LLM_URL": url, "GRAPHMEM_LLM_KEY": "-"}
        self.address, self.embedder = address, embedder
        self.memory = Memory(address, llm=model.NAME, embedder=embedder)

    def add(self, space: str, session: int) -> int:
        return add(self.memory.in_space(space), session)

    def fill(self, layout: Layout) -> None:
        with Memory(self.address, llm=Reader(), embedder=self.embedder) as memory:
            for session in layout.sessions:
                add(memory.in_space(layout.space_of(session)), session)

    def search(self, space: str, query: str) -> list[str]:
        return [hit.text for hit in self.memory.in_space(space).search(query)]

    def close(self) -> None:
        self.memory.close()


def add(memory: Memory, session: int) -> int:
    messages = [{"role": "user", "content": turn} for turn in texts.turns(session)]
    return len(memory.add(messages, at=texts.said_at(session), session_id=str(session)).added)
