"""Seeded scripts of writes that use every part of the time model, to play into any store."""

import random
from datetime import UTC, datetime, timedelta

from graphmem import ConflictError, InputError, NotFoundError

SUBJECTS = ("Ana", "Ben")
PREDICATES = ("home", "job", "hobby")
DAYS = 30


def day(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(number)


def learnt(step):
    """The system time of a step."""
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=step)


def script(seed, steps, *, long_slot=False):
    """A list of (actor, method, arguments). A fact is named by the number of its step."""
    draw, writes, told = random.Random(seed), [], []
    for step in range(steps):
        actor, roll = draw.choice(["ann", "ann", "bob"]), draw.random()
        near = step if long_slot and draw.random() < 0.9 else draw.randrange(DAYS)
        if told and roll < (0.04 if long_slot else 0.1):
            writes.append((actor, "end", {"fact_id": draw.choice(told), "at": day(near)}))
        elif told and roll < (0.06 if long_slot else 0.16):
            writes.append((actor, "retract", {"fact_id": draw.choice(told)}))
        else:
            writes.append((actor, "remember", _statement(draw, step, near, told, long_slot)))
            told.append(step)
    return writes


def _statement(draw, step, near, told, long_slot):
    predicate = "home" if long_slot else draw.choice(PREDICATES)
    start = max(0, near + draw.randrange(-4, 3))
    said = {
        "text": f"statement {step}",
        "subject": "Ana" if long_slot else draw.choice(SUBJECTS),
        "predicate": predicate,
        "value": draw.choice("ABCD"),
        "many": predicate == "hobby",
        "at": day(near),
    }
    said |= draw.choice(
        [
            {},
            {},
            {"valid_from": day(start)},
            {"valid_from": day(start), "ongoing": True},
            {"valid_from": day(start), "valid_to": day(start + draw.randrange(1, 8))},
        ]
    )
    if told and draw.random() < (0.08 if long_slot else 0.35):
        links = ["supersedes", "corrects"] + ([] if long_slot else ["extends", "derives"])
        said[draw.choice(links)] = draw.choice(told[-6:])
    if not long_slot and draw.random() < 0.12:
        said["visibility"] = "private"
    return said


def play(memory, writes, *, without=(), after=None):
    """Returns the id of each step's fact. A write that is refused is passed over."""
    ids = {}
    for step, (actor, method, arguments) in enumerate(writes):
        links = arguments.keys() & {"fact_id", "supersedes", "corrects", "extends", "derives"}
        if step in without or any(arguments[link] not in ids for link in links):
            continue
        write = getattr(memory.in_space(memory.space, actor=actor), method)
        try:
            named = {link: ids[arguments[link]] for link in links}
            ids[step] = write(**arguments | named, recorded_at=learnt(step)).id
        except (ConflictError, InputError, NotFoundError):
            continue
        if after:
            after(step)
    return ids


def beliefs(view):
    """Every version that a view knows, without the ids, which differ from store to store."""
    return [(f.text, f.value, f.valid_from, f.valid_to, f.status) for f in view.history()]
