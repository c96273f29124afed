"""Text and files of any size: ordinary ones, and ones shaped to make a parser backtrack."""

import json
import zipfile
from collections import deque
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from graphmem import Memory
from graphmem.ingest.readers import read

_LETTERS = str.maketrans("0123456789", "bcdfghjklm")


class Shape(NamedTuple):
    """A unit that is repeated between two ends. Each time, `<n>` is a new number, `<w>` a word."""

    unit: str
    start: str = ""
    end: str = ""
    name: str = "input.txt"

    def pieces(self, size: int) -> Iterator[str]:
        yield self.start
        varied = "<n>" in self.unit or "<w>" in self.unit
        for n in count():
            if size <= 0:
                break
            piece = self.unit.replace("<n>", str(n)).replace("<w>", str(n).translate(_LETTERS))
            piece *= 1 if varied else max(1, min(size, 2**16) // len(piece))
            size -= len(piece)
            yield piece
        yield self.end

    def text(self, size: int) -> str:
        return "".join(self.pieces(size))

    def write(self, folder: Path, size: int, *, zipped: bool = False) -> Path:
        path = folder / ("input.zip" if zipped else self.name)
        if zipped:
            with (
                zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
                archive.open(self.name, "w", force_zip64=True) as member,
            ):
                member.writelines(piece.encode() for piece in self.pieces(size))
        else:
            with path.open("w", encoding="utf-8") as file:
                file.writelines(self.pieces(size))
        return path


def read_through(path: Path) -> None:
    deque(read(path), maxlen=0)


def open_memory(folder: Path) -> Memory:
    """An embedded store with no models, that has already done its first write."""
    memory = Memory(folder / "store", llm=False, embedder=False)
    memory.add("I live in Oslo.", at="2020-01-01")
    return memory


CHAT = (
    "I moved to A<w> in March. Could you suggest a few quiet places to eat near the station? "
    "My sister is visiting next weekend, and she does not like crowds.\n"
)

TEXTS = {
    "ordinary chat": Shape(CHAT),
    "one word": Shape("a", "I live in A"),
    "spaces": Shape(" ", "I like", "tea"),
    "line breaks": Shape("\n", "I like", "tea"),
    "digits": Shape("1", "I own "),
    "dotted figures": Shape("1.", "I own "),
    "brackets": Shape("(", "I like "),
    "quotes": Shape("\"I 'a ", "I like "),
    "code fences": Shape("``` I "),
    "combining marks": Shape("\u0301", "I live in E"),
    "articles": Shape("the ", "I left on ", "3rd of May"),
    "dates": Shape("last week, ", "I left "),
    "ranges": Shape("May 1 to ", "I was away from "),
    "durations": Shape("two days before ", "I left ", "today"),
    "clauses": Shape("I like tea and "),
    "a list": Shape("a<w>, ", "I like "),
    "possessives": Shape("sister's ", "My ", "cat is Tom."),
    "relatives": Shape("My friend A<w> lives in Rome. "),
    "names": Shape("A<w> ", "I work at "),
    "negations": Shape("not ", "I do ", "like tea."),
    "one fact, repeated": Shape("I live in Rome. "),
    "one slot, many values": Shape("I live in A<w>. "),
    "corrections": Shape("I live in A<w>. Correction: I live in B<w>, not A<w>. "),
    "decisions": Shape("We decided to use A<w>. We rejected B<w> because it is slow. "),
    "passwords": Shape("password is token="),
    "key prefixes": Shape("sk-eyJ"),
    "private key headers": Shape("-----BEGIN PRIVATE KEY-----"),
    "URLs": Shape("://a:"),
}
SENTENCES = {
    f"{name}, in sentences": Shape(f"{shape.text(500)}. ") for name, shape in TEXTS.items()
}
"""The same in pieces, since the offline extractor passes over a sentence that is very long."""

_SAID = json.dumps(CHAT * 3)
_TURN = f'{{"role": "user", "content": {_SAID}, "timestamp": "2024-03-10T09:30:00Z"}}'
_NODE = (
    '"KEY": {"parent": "PARENT", "message": {"author": {"role": "user"}, "create_time": 1710063000,'
    f' "content": {{"content_type": "text", "parts": [{_SAID}]}}}}}}'
)
_NODES = ", ".join(_NODE.replace("KEY", str(n)).replace("PARENT", str(n - 1)) for n in range(10))
_JSON = "input.json"

CHATGPT = Shape(f'{{"id": "<n>", "mapping": {{{_NODES}}}}},', "[", '{"mapping": {}}]', _JSON)
JSON_LINES = Shape(f'{{"messages": [{", ".join([_TURN] * 10)}]}}\n', name="input.jsonl")
CSV = Shape(
    f"<n>,2024-03-10 09:30,user,{_SAID}\n" * 10, "chat_id,timestamp,role,text\n", name="input.csv"
)

FILES = {
    "a ChatGPT export": CHATGPT,
    "JSON Lines": JSON_LINES,
    "one long conversation": Shape(f"{_TURN},", '{"messages": [', f"{_TURN}]}}", _JSON),
    "one long JSON string": Shape("\\u00e9", '{"content": "', '"}', _JSON),
    "many content parts": Shape('{"text": "a"},', '{"content": [', '"a"]}', _JSON),
    "JSON comments": Shape("//\n", _TURN, name=_JSON),
    "Claude Code tags": Shape(
        "<system-reminder ", '{"type": "user", "parentUuid": null, "message": "', '"}', _JSON
    ),
    "ChatGPT citation marks": Shape(
        "【1†\ue200",
        '{"mapping": {"a": {"message": {"author": {"role": "assistant"}, "content": {"text": "',
        '"}}}}}',
        _JSON,
    ),
    "CSV": CSV,
    "CSV of short rows": Shape("<n>,user,hi\n", "chat_id,role,text\n", name="input.csv"),
    "a transcript": Shape(f"User: {CHAT}Assistant: {CHAT}"),
    "a chat log": Shape(f"[2024-03-10 09:30] Ana: {CHAT}"),
    "a new speaker on each line": Shape("A<w>: I agree\n"),
    "near labels": Shape("**" + "Aa " * 40 + "\n"),
    "dated headings": Shape("## 2024-03-10\nI ran.\n"),
    "open code fences": Shape("~~~a\n```b ```\n"),
    "blank lines": Shape(" \n", "Notes\n", "end"),
}
