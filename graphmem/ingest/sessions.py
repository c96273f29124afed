"""Storing a transcript verbatim: which of its turns are new, and their chunks."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count, groupby
from typing import Any

from graphmem.errors import ConflictError
from graphmem.ingest import documents
from graphmem.ingest.chunking import split
from graphmem.ingest.erased import Erased, find_erased
from graphmem.ingest.resending import MISSING, Overlap, Sent, Stored, Words, overlap
from graphmem.ingest.transcript import Transcript, as_stored, date_fields, words_of
from graphmem.language.redact import MARKER
from graphmem.language.redact.fields import Redactor
from graphmem.language.redact.values import is_no_word
from graphmem.ledger.write import Write
from graphmem.model import Message, Redaction, Rejection
from graphmem.store.base import Runner
from graphmem.store.records import TEAM, ChunkRecord, SessionRecord, SpaceRecord, audience_of
from graphmem.store.sessions import read_sessions, read_turns, session_uid
from graphmem.text import digest

_OPENING_TURNS = 4
_THREAD_TURNS = 64


@dataclass(frozen=True)
class Plan:
    """The session as stored, if it is, and the turns that it lacks."""

    session: SessionRecord | None
    turns: list[Sent] = field(default_factory=list)
    thread: list[int] = field(default_factory=list)
    held_back: int = 0
    """How many turns are left out, or cut, because they have been erased."""
    redacted: list[Redaction] = field(default_factory=list)
    """The secrets that only the stored turns gave away."""
    contents: documents.Contents | None = None
    """For a new edition of a document."""

    @property
    def rejected(self) -> list[Rejection]:
        """It names none of the words, and is not stored."""
        turns = f"{self.held_back} erased turn{'s' * (self.held_back > 1)}"
        reason = "erased text that is sent again is not stored; a new session id and time store it"
        return [Rejection(text=turns, check="erased", reason=reason)] if self.held_back else []


def plan(run: Runner, head: SpaceRecord, transcript: Transcript, *, waits: bool) -> Plan:
    """It reads a part of the session in proportion to the transcript, never the whole.

    A call that `waits` for its facts, in a session that is still pending, may be the retry of one
    that failed, however long ago.
    """
    unnamed = not transcript.session_id and transcript.timed_by != "clock"
    names = transcript.fingerprints if unnamed else [transcript.name]
    audiences = {transcript.audience} if unnamed else {TEAM, audience_of(transcript.author)}
    found = read_sessions(
        run,
        head.id,
        uids=[session_uid(head.id, audience, name) for audience in audiences for name in names],
        fingerprints=[digest(head.id, name) for name in names if unnamed and transcript.dated],
    )
    if other := next((s for s in found if s.kind != transcript.kind), None):
        raise ConflictError(
            f"{transcript.name!r} is the id of a {other.kind}, so nothing was written: give this "
            f"{transcript.kind} another id"
        )
    session = next((s for s in found if unnamed or s.audience == transcript.audience), None)
    if session and unnamed:
        return Plan(session)
    if isinstance(transcript, documents.Document):
        new, contents, held_back = documents.compare(run, head, transcript, session)
        return Plan(session, new, held_back=held_back, contents=contents)
    erased = find_erased(run, head.id, transcript) if head.erasures else {}
    sent = transcript.sent
    if waits and session and session.status == "pending" and not transcript.dated:
        sent = [turn._replace(timed_by="nothing") for turn in sent]
    for reach in 2 * len(sent) + 16, 20 * len(sent) + 1000:
        log = _recent_turns(run, session, transcript, reach) if session else []
        planned, may_be_older = compare(sent, session, log, erased)
        if not (may_be_older and session and session.turns > reach):
            break
    return _as_an_answer(planned, log[-1].words, len(sent)) if log and planned.turns else planned


def _as_an_answer(planned: Plan, before: Words, sent: int) -> Plan:
    """The label of a secret, "What is your PIN?", may be the stored turn before it."""
    if not before.text.rstrip().endswith("?"):
        return planned
    redactor, said = Redactor(), (turn.words for turn in planned.turns)
    question = Message(content=before.text[-80:])
    _, *kept = redactor.messages([question, *(Message(content=words.text) for words in said)])
    turns = [_with_text(turn, m.content) for turn, m in zip(planned.turns, kept, strict=True)]
    shift = sent - len(turns) - 1
    found = [r.model_copy(update={"turn": r.turn + shift}) for r in redactor.redactions if r.turn]
    return replace(planned, turns=turns, redacted=found)


def compare(
    sent: list[Sent], session: SessionRecord | None, log: list[Stored], erased: dict[int, Erased]
) -> tuple[Plan, bool]:
    """Also returns whether a turn that seems new may be stored before the start of `log`."""
    stored = {turn.words for turn in log}
    spoken = [i for i, turn in enumerate(sent) if turn.words.role != "system"]
    asked = [i for i in spoken if sent[i].words.role == "user"]
    alone = len(spoken) <= 2 and len(asked) <= 1 and len(erased.keys() & spoken) == 1
    turns = dict(enumerate(sent))
    cut = {i for i in erased if not erased[i].is_said_anew(sent[i], session, alone=alone)}
    # Erased words may have been said anew and stored since, but not ahead of all that is kept.
    first_kept = next((i for i in spoken if i not in cut and sent[i].words in stored), 0)
    for i in cut:
        if sent[i].words not in stored or (i < first_kept and not erased[i].rest):
            turns[i] = _with_text(sent[i], erased[i].rest)

    compared = [i for i in spoken if turns[i].words.text]
    thread = _thread(session, log) if session else []
    said = [turn for turn in log if turn.words.role != "system"]
    found = overlap([turns[i] for i in compared], said, thread, cut=compared != spoken)
    known = {compared[i]: position for i, position in found.known.items()}
    known |= {i: MISSING for i in turns.keys() - spoken if turns[i].words in stored}

    # What follows the last stored turn is being said now, whatever has been erased.
    live = len(sent)
    if found.news_from:
        live = max(compared[found.news_from - 1] + 1, *asked[-1:], 0)
    held = {i for i in cut - known.keys() if i < live or erased[i].same_time or erased[i].rest}
    for i in cut - known.keys():
        turns[i] = _with_text(sent[i], erased[i].rest) if i in held else sent[i]
    held -= {i for i in held if i < first_kept and sent[i].words in stored}
    new = [i for i, turn in turns.items() if i not in known and turn.words.text]

    places = known | dict(zip(new, count(session.turns if session else 0)))
    following = [places.get(i, MISSING) for i in spoken]
    thread = _next_thread(thread, found, following, several=len(asked) > 1)
    last = max(known.keys() & spoken, default=0)
    end = max((turn.at for turn in log), default=None)
    may_be_older = any(i < last or (end and sent[i].at < end) for i in set(new) & set(spoken))
    return Plan(session, [turns[i] for i in new], thread, len(held)), may_be_older


def _with_text(turn: Sent, text: str) -> Sent:
    return turn._replace(words=turn.words._replace(text=text))


def _thread(session: SessionRecord, log: list[Stored]) -> list[int]:
    ends_erased = not log or log[-1].position < session.turns - 1
    return session.thread or [MISSING] * ends_erased


def _next_thread(
    thread: list[int], found: Overlap, following: list[int], *, several: bool
) -> list[int]:
    """A session keeps none until its client resends a transcript, or its end is erased."""
    if not following:
        return thread
    if not (thread or (found.resent and several) or following[-1] == MISSING):
        return []
    earlier = [place for place in (*found.before, *following[:-1]) if place != MISSING]
    return [*earlier, following[-1]][-_THREAD_TURNS:]


def _recent_turns(
    run: Runner, session: SessionRecord, transcript: Transcript, reach: int
) -> list[Stored]:
    """The last `reach` turns, and the first few, which a client's window may keep."""
    first = max(0, session.turns - reach)
    chunks = read_turns(run, session.uid, 0, min(_OPENING_TURNS, first) - 1)
    chunks += read_turns(run, session.uid, first, session.turns - 1)
    sent = {turn.words for turn in transcript.sent}
    log: list[Stored] = []
    outdated: dict[int, bool] = {}
    for position, (chunk, *rest) in groupby(chunks, key=lambda chunk: chunk.position):
        words = Words(chunk.role, chunk.speaker, "".join(part.text for part in (chunk, *rest)))
        if (chunk.chain or MARKER in words.text) and words not in sent:
            outdated[len(log)] = bool(chunk.chain)
        log.append(Stored(words, chunk.document_date, position, chunk.author))
    unmatched: dict[tuple[str, str], list[Words]] = defaultdict(list)
    for words in sorted(sent - {turn.words for turn in log}) if outdated else ():
        unmatched[words.role, words.speaker].append(words)
    for i, format_1 in outdated.items():
        log[i] = log[i]._replace(words=_as_sent_now(log[i].words, unmatched, format_1))
    return log


def _as_sent_now(
    old: Words, unmatched: dict[tuple[str, str], list[Words]], format_1: bool
) -> Words:
    """A turn that was redacted otherwise: by format 1, or for a label in a turn not sent now."""
    (message,) = as_stored([Message(role=old.role, speaker=old.speaker, content=old.text)])
    words = words_of(message)
    candidates = unmatched[words.role, words.speaker]
    if MARKER not in old.text or words in candidates:
        return words
    first, *pieces = map(re.escape, f"{words.text}\0".split(MARKER))
    pattern = re.compile(first + "".join(rf"(?>(\S+?){piece})" for piece in pieces))
    for sent in candidates:
        if match := pattern.fullmatch(f"{sent.text}\0"):
            hidden = [part.strip(".,!?") for part in match.groups()]
            # Only format 1 took ordinary words for secrets.
            if format_1 or all(is_no_word(part) or part.isdecimal() for part in hidden):
                return sent
    return words


def records(
    space: str, transcript: Transcript, planned: Plan, revision: int, recorded_at: datetime
) -> tuple[SessionRecord, list[ChunkRecord]]:
    """The session as it will be, and its new chunks."""
    stamp = {"space": space, "revision": revision, "recorded_at": recorded_at}
    said = {"author": transcript.author, "visibility": transcript.visibility, **stamp}
    session = planned.session or SessionRecord.model_validate(
        {
            "id": transcript.name,
            "uid": session_uid(space, transcript.audience, transcript.name),
            "kind": transcript.kind,
            "fingerprint": digest(space, transcript.fingerprint),
            **date_fields(planned.turns[0].at),
            **said,
        }
    )
    earlier = json.loads(session.metadata) if session.kind == "conversation" else {}
    metadata = earlier | json.loads(transcript.metadata)
    encoded = json.dumps(metadata, ensure_ascii=False, sort_keys=True)
    chunks = [
        ChunkRecord.model_validate(
            {
                "id": digest(session.uid, position, part, text),
                "text": text,
                "metadata": encoded,
                "session_id": session.id,
                "session_uid": session.uid,
                "role": turn.words.role,
                "speaker": turn.words.speaker,
                "position": position,
                "part": part,
                "headed": turn.headed or None,
                **date_fields(turn.at),
                **said,
            }
        )
        for position, turn in enumerate(planned.turns, session.turns)
        for part, text in enumerate(split(turn.words.text))
    ]
    grown = {"turns": session.turns + len(planned.turns), "thread": planned.thread}
    status = "pending" if chunks else session.status
    return session.model_copy(update={"status": status, "metadata": encoded, **grown}), chunks


def publish(write: Write, transcript: Transcript, planned: Plan) -> dict[str, Any]:
    """Store the plan's edition, if it has one. Returns fields for the `Tally`."""
    if planned.contents is None:
        return {}
    session, _ = records(write.space, transcript, planned, write.revision, write.recorded_at)
    return documents.publish(write, transcript, session, planned.contents)
