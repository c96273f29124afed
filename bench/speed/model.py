"""A scripted model on loopback. It answers each system's prompts at once, and counts them."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from bench.speed import texts

NAME = "scripted"
_CHARS_A_TOKEN = 4


@dataclass
class Model:
    url: str = ""
    calls: int = 0
    prompt_tokens: int = 0
    """Estimated from the characters of the messages and of the reply's schema."""
    held: threading.Lock = field(default_factory=threading.Lock)
    """While someone has it, every call waits."""


@contextmanager
def serve() -> Iterator[Model]:
    model, lock = Model(), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {})
            contents = [message["content"] for message in request["messages"]]
            with lock:
                model.calls += 1
                model.prompt_tokens += len("".join(contents) + json.dumps(schema)) // _CHARS_A_TOKEN
            with model.held:
                pass
            message = {"role": "assistant", "content": json.dumps(_answer(schema, contents[-1]))}
            choice = {"index": 0, "finish_reason": "stop", "message": message}
            body = json.dumps({"object": "chat.completion", "choices": [choice]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            server.shutdown()


def _answer(schema: dict[str, Any], prompt: str) -> dict[str, Any]:
    wanted = schema.get("properties", {})
    if "facts" in wanted:
        return _for_graphmem(prompt)
    if wanted:
        return _for_graphiti(next(iter(wanted)), prompt)
    said = texts.read(prompt.rpartition("## New Messages")[2])
    return {"memory": [{"id": str(i), "text": fact.text} for i, fact in enumerate(said)]}


def _for_graphmem(prompt: str) -> dict[str, Any]:
    turns = map(json.loads, prompt.rpartition("TURNS\n")[2].splitlines())
    said = [(turn["turn"], fact) for turn in turns for fact in texts.read(turn["text"])]
    facts = [
        {
            "turn": turn,
            "quote": fact.text,
            "text": fact.text,
            "triple": {"subject": fact.subject, "predicate": fact.topic.predicate}
            | {"value": fact.value},
        }
        for turn, fact in said
    ]
    entities = [{"name": fact.subject, "type": "person"} for _, fact in said]
    return {"facts": facts, "entities": entities, "summary": "News of several people."}


def _for_graphiti(wanted: str, prompt: str) -> dict[str, Any]:
    """Nothing is a duplicate or contradicted, and no summary changes: the least work for it."""

    def section(tag: str) -> str:
        found = re.findall(rf"<{tag}>\n(.*?)</{tag}>", prompt, re.DOTALL)
        return str(found[-1]) if found else ""

    said = texts.read(section("CURRENT.MESSAGE"))
    match wanted:
        case "extracted_entities":
            names = dict.fromkeys(name for fact in said for name in (fact.subject, fact.value))
            return {wanted: [{"name": name, "entity_type_id": 0} for name in names]}
        case "entity_resolutions":
            nodes = json.loads(section("ENTITIES"))
            kept = [{"id": node["id"], "name": node["name"]} for node in nodes]
            return {wanted: [node | {"duplicate_candidate_id": -1} for node in kept]}
        case "edges":
            edges = [
                {
                    "source_entity_name": fact.subject,
                    "target_entity_name": fact.value,
                    "relation_type": fact.topic.predicate.upper(),
                    "fact": fact.text,
                    "valid_at": texts.said_at(0).isoformat(),
                }
                for fact in said
            ]
            return {wanted: edges}
        case "duplicate_facts":
            return {wanted: [], "contradicted_facts": []}
        case "summaries":
            return {wanted: []}
    raise ValueError(f"no script for a reply with {wanted!r}")
