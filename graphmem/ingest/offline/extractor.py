"""The offline extractor: every turn's sentences through the grammar, in order."""

from collections.abc import Iterator

from graphmem.ingest.offline.claims import CONFIDENCE, Reading, claims, relative
from graphmem.ingest.offline.clauses import clauses
from graphmem.ingest.offline.people import Cast
from graphmem.ingest.offline.sentences import sentences, starts_role_play
from graphmem.ingest.offline.subjects import read_relative
from graphmem.ingest.offline.tokens import has, span, tokenise
from graphmem.protocols import Candidate, Extraction, ExtractionRequest, Turn


class OfflineExtractor:
    """Proposes facts from plain English statements. It keeps no state between calls."""

    name = "offline"

    def extract(self, request: ExtractionRequest) -> Extraction:
        cast = Cast()
        facts: list[Candidate] = []
        acting = any(starts_role_play(t.text) for t in request.earlier if t.role == "user")
        for turn in request.turns:
            acting = acting or (turn.role == "user" and starts_role_play(turn.text))
            if turn.role == "user" and not acting:
                facts += [f.model_copy(update={"turn": turn.index}) for f in _said(turn, cast)]
        return Extraction(facts=facts, entities=list(cast.mentions.values()))


def _said(turn: Turn, cast: Cast) -> Iterator[Candidate]:
    cast.next_turn(turn.speaker)
    for sentence in sentences(turn.text):
        cast.next_sentence()
        tokens = tokenise(sentence)
        for clause in clauses(sentence, tokens):
            subject = cast.resolve(clause.subject)
            for at in range(clause.opening, clause.end):
                if (read := read_relative(tokens, at)) and read[0].name:
                    yield Candidate(
                        quote=span(sentence, tokens[at : read[1]]),
                        subject=turn.speaker,
                        confidence=CONFIDENCE,
                        **relative(cast, read[0].name, read[0].relation),
                    )
            if subject:
                yield from claims(Reading(clause, subject, cast, has(tokens, "correction")))
