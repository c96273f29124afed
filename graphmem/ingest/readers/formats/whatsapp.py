"""WhatsApp's exported chats, from Android and iOS. The phone's locale spells their times."""

import re
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from pathlib import PurePosixPath

from graphmem.errors import InputError
from graphmem.ingest.readers.assembly import ConversationPart, printable
from graphmem.ingest.readers.fields import fold
from graphmem.ingest.readers.labels import HEADINGS
from graphmem.ingest.readers.messages import RawTurn, located
from graphmem.ingest.readers.source import Source
from graphmem.temporal.instants import ZONE_HOURS

_PERIODS = {
    "am": "am, fm, vorm, de, πμ, öö, pg, sa, ص, قظ, 上午, 凌晨, 清晨, 早上, 午前, 오전, morgens, "
    "vormittags, in the morning, de la mañana, de la madrugada, da manhã, da madrugada",
    "pm": "pm, em, nachm, du, μμ, ös, ptg, ch, م, بظ, 下午, 中午, 傍晚, 晚上, 午後, 오후, mittags, "
    "nachmittags, abends, noon, in the afternoon, in the evening, de la tarde, da tarde",
    "night": "nachts, at night, midnight, de la noche, da noite",
}
_HALVES = {fold(word): half for half, words in _PERIODS.items() for word in words.split(",")}
_AROUND = "a à às alle um om at o t kl klo uhr h hs u ч г р น เวลา"
_FILLERS = {"", *map(fold, _AROUND.split())}
"""Words for "at", "year" and "o'clock"."""
_WORD = r"[^\d\n\[\]:–-]"
_STAMP = (
    r"(?P<a>\d{1,4})[-/.年년] ?(?P<b>\d\d?)[-/.月월] ?(?P<c>\d{1,4})[日일]?+"
    rf"(?P<before>{_WORD}{{1,12}})"  # ", ", " à ", " klo ", or " 下午"
    r"(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    rf"(?P<after>{_WORD}{{0,20}}?)"
)
_HEADER = re.compile(rf"^(?P<ios>\[)?{_STAMP}(?(ios)\] |(?: [-–]|:) )", re.MULTILINE)
_SENDER = re.compile(r'([^:"“„«<*\[\n][^:"“„«\n]{0,80}):(?: |$)', re.MULTILINE)
_MARK = "\u200e"
"""On iOS it starts whatever the app wrote: a notice, "image omitted" or "edited"."""
_UNSEEN = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A), 0x200F, 0x61C, 0xFEFF])
_PLAIN = {**_UNSEEN, 0xA0: " ", 0x202F: " "}
_LEFT_OUT = re.compile(
    r"\A(?:<[^<>\n]*>|null|\u200e\w+ omitted)\Z|<This message was edited>\Z|\u200e<[^<>\n]*>"
)
_ROLES = ("user", "assistant", "human", "system")


def recognises(source: Source) -> bool:
    """Other logs look much the same, and are transcripts: they have roles, zones or bare times."""
    text = _evened(printable(source.head)).strip()
    first = _HEADER.match(text)
    if not first or fold(first["after"]) in ZONE_HOURS or "/" in first["after"]:
        return False
    senders = [found[1] for h in _HEADER.finditer(text) if (found := _SENDER.match(text, h.end()))]
    if first["ios"] and re.search(r"\n\[\d\d?:\d\d[^/,\]]*\] [^:\n]{1,50}: ", text):
        return False
    names = set(map(fold, senders))
    return bool(names - HEADINGS) and names.isdisjoint(_ROLES) and "AI" not in senders


def read(source: Source) -> Iterator[ConversationPart]:
    text = _evened(source.text)
    headers = list(_HEADER.finditer(text))
    if not headers or text[: headers[0].start()].strip():
        raise InputError("line 1: a WhatsApp chat starts with a date and a time")
    headers = [each for each in headers if each["ios"] == headers[0]["ios"]]
    year_first = _is_year_first(headers)
    found, line, counted = [], 1, 0
    for header, end in zip(headers, [*(h.start() for h in headers[1:]), len(text)], strict=True):
        line, counted = line + text.count("\n", counted, header.start()), header.start()
        with located(place := f"line {line}"):
            at = f"{_day(header, year_first)} {_clock(header)}"
        found.append(_turn(header, end)._replace(at=at, place=place))
    yield ConversationPart("line 1", found)


def extras(paths: Collection[PurePosixPath]) -> Iterator[PurePosixPath]:
    """The documents that people sent, as each kind of phone names them."""
    chats = {p.parent for p in paths if p.name == "_chat.txt" or "whatsapp" in p.name}
    return (p for p in paths if p.parent in chats and re.match(r"0\d{7}-|doc-\d{8}-wa", p.name))


def _turn(header: re.Match[str], end: int) -> RawTurn:
    text = header.string
    sender = _SENDER.match(text, header.end(), end)
    if not sender:
        return RawTurn("system", text[header.start() : end].replace(_MARK, "").strip())
    name = sender[1].replace(_MARK, "").strip("~ ")
    said = _LEFT_OUT.sub("", text[sender.end() : end].strip())
    words = said.replace(_MARK, "").strip()
    if said.startswith(_MARK):
        return RawTurn("system", words, name)
    if name == "Meta AI":
        return RawTurn("assistant", words, name)
    return RawTurn("user", words, None if fold(name) in ("you", "me") else name)


def _evened(text: str) -> str:
    """Without the marks of direction, and with plain spaces."""
    return re.sub(rf"^{_MARK}+(?=[\[\d])", "", text.translate(_PLAIN), flags=re.MULTILINE)


def _is_year_first(headers: list[re.Match[str]]) -> bool:
    """A year of two digits is first in Korean, and where only the last number counts up."""
    if any(word in headers[0]["before"] for word in ("오전", "오후", "午前", "午後")):
        return len(headers[0]["c"]) < 4
    firsts, lasts = ({header[name] for header in headers} for name in "ac")
    return len(firsts) == 1 and len(lasts) > 2 and all(len(last) < 4 for last in lasts)


def _day(header: re.Match[str], year_first: bool) -> str:
    """The date in Latin digits. If its year is last, the order of the rest is settled later."""
    a, b, c = (int(header[name]) for name in "abc")
    year_first = year_first or len(header["a"]) == 4
    year, latest = a if year_first else c, datetime.now(UTC).year + 1
    if 1300 <= year <= 1500:
        raise InputError(
            f"the year {year} is not of the Gregorian calendar; "
            "change the phone's calendar, and export the chat again"
        )
    if year < 100:
        year += 2000 if year + 2000 <= latest else 2500 if year + 1957 <= latest else 1900
    if year > 2500:  # Thai phones count from the Buddhist era.
        year -= 543
    if year_first:
        return f"{year}-{b:02}-{c:02}"
    separator = header.string[header.end("a")]
    return separator.join((f"{a:02}", f"{b:02}", str(year)))


def _clock(header: re.Match[str]) -> str:
    """A word that may mean morning or afternoon, and is not known, is refused."""
    hour, minute, second = (int(header[unit] or 0) for unit in ("hour", "minute", "second"))
    before = [fold(word) for word in re.split(r"[ ,،]+", header["before"])]
    after = fold(header["after"])
    half = _HALVES.get(after) or _HALVES.get(before[-1]) or _HALVES.get("".join(before))
    unknown = [word for word in (*before, after) if word not in _FILLERS]
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "pm" or (half == "night" and 6 < hour < 12))
    elif unknown and 0 < hour <= 12:
        raise InputError(
            f"cannot tell what {' '.join(unknown)!r} says of the time; "
            "set the phone to a 24-hour clock, and export the chat again"
        )
    return f"{hour:02}:{minute:02}" + (f":{second:02}" if second else "")
