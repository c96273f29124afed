"""WebVTT and SRT, as meeting tools and transcribers write them. webvtt-py finds the cues."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from graphmem.errors import InputError
from graphmem.ingest.readers.assembly import ConversationPart, is_day
from graphmem.ingest.readers.labels import is_name
from graphmem.ingest.readers.messages import RawTurn
from graphmem.ingest.readers.source import Source

_TIME = r"(?:\d+:)?\d\d?:\d\d?[.,]\d{1,3}"
_TIMING = re.compile(rf"{_TIME} *--> *{_TIME}")
_START = re.compile(rf"\s*(?:WEBVTT|(?:\d+\s+)?{_TIMING.pattern})")
_VOICE = re.compile(r"<v(?:\.[\w.-]*)? ([^<>]*)>")
_TAG = re.compile(r"</?(?:[cibuv]|font|lang|ruby|rt)(?:[. ][^<>]*)?>|<\d[\d:.]*>|\{\\an?\d+\}")
_LABEL = re.compile(r"(?:>> |- )?(?:\[([^\[\]]{1,60})\]|([^:\[\]!?\"]{1,60})): +")
_ZOOM_NAME = re.compile(r"GMT(\d{8})-(\d{6})[^/\\]*$")
_NOBODY = "Speaker"
"""Who speaks where no cue says. It may be anybody's talk, so "I" is not the user."""


def recognises(source: Source) -> bool:
    return source.kind == "subtitles" or bool(_START.match(source.head))


def read(source: Source) -> Iterator[ConversationPart]:
    """One conversation, with a turn for each run of cues by one speaker."""
    lines = _attributed(list(_lines(source.text.replace("\xa0", " "))))
    found = [
        RawTurn("user", " ".join(text for _, text in run), speaker, None, "line 1")
        for speaker, run in groupby(lines, key=lambda line: line[0])
    ]
    zoom = _ZOOM_NAME.search(source.name)
    started = zoom and f"{zoom[1]}T{zoom[2]}Z"
    yield ConversationPart(
        "line 1", found, at=started if started and is_day(started) else source.day
    )


def _lines(text: str) -> Iterator[tuple[str | None, str]]:
    """Each line of each cue, with the name in its voice tag."""
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    rows = [row.strip() for row in text.split("\n")]
    is_vtt = text.lstrip().startswith("WEBVTT")
    try:
        start = next(index for index, row in enumerate(rows) if row)
        cues = webvtt.from_buffer(rows[start:], format="vtt" if is_vtt else "srt").captions
    except (MalformedCaptionError, MalformedFileError, ValueError) as error:
        raise InputError(
            f"not valid WebVTT, which starts with `WEBVTT`, or SRT, with a cue's number: {error}"
        ) from None
    _check_all_read(rows, Counter(line for cue in cues for line in cue.lines))
    rolls, last = bool(re.search(r"<\d[\d:.]*><c>", text)), None  # YouTube repeats each line.
    for cue in cues:
        voice = None
        for line in cue.lines:
            for index, piece in enumerate(_VOICE.split(line)):
                words = html.unescape(_TAG.sub("", piece)).strip()
                if index % 2:
                    voice = words
                elif words and not (rolls and words == last):
                    yield voice, (last := words)


def _check_all_read(rows: list[str], read: Counter[str]) -> None:
    """The library passes over a cue with a broken timing, and text outside any cue."""
    in_note = False
    for number, (row, following) in enumerate(zip(rows, [*rows[1:], ""], strict=True), 1):
        in_note = bool(row) and not _TIMING.match(row) and in_note
        is_timing = re.match(
            r"\d+:\d\d[\d:.,]* *-+>", row
        )  # In SRT, a broken one is taken for text.
        if read[row] and not is_timing:
            read[row] -= 1
        elif in_note or row.startswith(("WEBVTT", "NOTE", "STYLE", "REGION")):
            in_note = True
        elif row and not (_TIMING.match(row) or "-->" in following or row.isdigit()):
            raise InputError(
                f"line {number}: this is not in a valid cue; a cue starts with its times, as in "
                "`00:00:01.000 --> 00:00:02.500`, and has no empty line"
            )


def _attributed(lines: list[tuple[str | None, str]]) -> Iterator[tuple[str, str]]:
    """A line with no voice tag may start with a name. Otherwise the last speaker goes on."""
    labels = [None if voice else _LABEL.match(text) for voice, text in lines]
    names = [label and (label[1] or label[2]).strip() for label in labels]
    counts, speaker = Counter(names), _NOBODY
    for (voice, text), label, name in zip(lines, labels, names, strict=True):
        # In a talk with no names, a lone "Remember: ..." is speech.
        is_usual = name and (names[0] or counts[name] > 1 or name.isupper())
        if label and name and is_usual and (is_name(name) or counts[name] > 2):
            speaker, text = name, text[label.end() :]
        speaker = voice or speaker
        yield speaker, text
