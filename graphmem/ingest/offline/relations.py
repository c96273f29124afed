"""A sentence that only joins two names, such as "Acme was founded by Jo March."

The grammar knows no slot for it, so it replaces nothing. It is kept so that the graph has the link.
"""

from graphmem.ingest.offline.lexicon import verb, words
from graphmem.ingest.offline.subjects import name_end, read_subject
from graphmem.ingest.offline.tokens import adverb, has, tokenise
from graphmem.protocols import Candidate

_MOST_WORDS = 6
_NOT_ASSERTED = ("negation", "modal", "hedge", "unreal", "wh", "conjunction")
_SPEAKERS = {"me", "my", "us", "our", "you", "your"}


def relation(sentence: str) -> Candidate | None:
    tokens = tokenise(sentence.rstrip(".! "))
    read = read_subject(tokens, 0) if tokens and all(token.is_word for token in tokens) else None
    if not read or read[0].kind != "name":
        return None
    subject, start = read
    end = next((at for at in range(start, len(tokens)) if tokens[at].capitalised), 0)
    link = [tokens[at] for at in range(start, end) if not adverb(tokens, at)]
    if not 0 < len(link) <= _MOST_WORDS or name_end(tokens, end) != len(tokens):
        return None
    first = link[0].word
    is_a_verb = first.endswith("s") or verb(first)[1] & {"s", "past"}
    if not is_a_verb or has(tokens[start:end], *_NOT_ASSERTED):
        return None
    if any(token.word in _SPEAKERS for token in link):
        return None
    kept = [t.word for t in link if t.word not in words("auxiliary", "determiner", "possessive")]
    return Candidate(
        text=sentence.strip(),
        kind="note",
        subject=subject.name,
        predicate="_".join(kept or [first]),
        value=" ".join(token.text for token in tokens[end:]),
        many=True,
    )
