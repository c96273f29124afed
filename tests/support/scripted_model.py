"""A scripted OpenAI-compatible server on loopback, for tests.

    with ScriptedModel() as model:
        model.script(Failure(429), "a plain answer", extraction(fact("Ana has a cat.")))
        ...  # point a client at model.url
        assert len(model.requests) == 3

A step is a string (the reply's content), a dict or list (sent as JSON content), a `Reply`, a
`Failure`, a `Hang`, or a function from the request body to one of those. Chat completions take the
steps in order, then `default`. Embeddings are made from the words of each text.
"""

import json
import threading
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from graphmem import Candidate, Extraction


@dataclass
class Reply:
    content: str | None
    finish_reason: str = "stop"
    refusal: str | None = None
    prompt_tokens: int = 100
    completion_tokens: int = 10
    fingerprint: str | None = None


@dataclass
class Failure:
    """An error status. `raw` replaces the usual JSON body."""

    status: int
    message: str = "scripted failure"
    code: str | None = None
    headers: dict = field(default_factory=lambda: {"Retry-After-Ms": "1"})
    raw: str | None = None


@dataclass
class Hang:
    """Holds the request until `release` is set, then takes the step `then`."""

    then: object = None
    reached: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)


def fact(text, triple=None, **fields):
    """One fact as a model writes it. `triple` is (subject, predicate, value)."""
    if triple:
        fields["triple"] = dict(zip(("subject", "predicate", "value"), triple, strict=True))
    return {"text": text, **fields}


def extraction(*facts, entities=(), summary="A conversation."):
    """A model's whole reply to an extraction prompt."""
    return {"facts": list(facts), "entities": list(entities), "summary": summary}


class ScriptedModel:
    def __init__(self, *steps, default=None, dimensions=32):
        self.default = extraction() if default is None else default
        self.dimensions = dimensions
        self.requests = []
        """The body of each chat completion request, in order of arrival."""
        self.headers = []
        self.paths = []
        self.embedded = []
        """The body of each embeddings request."""
        self.embedding_steps = deque()
        """Failures and hangs for the next embeddings requests."""
        self._steps, self._hangs, self._lock = deque(steps), [], threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for hang in self._hangs:
            hang.release.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        self._steps.extend(steps)

    @property
    def prompts(self):
        """The text of each chat request."""
        return ["\n".join(m["content"] for m in body["messages"]) for body in self.requests]

    def chat(self, body, headers, path):
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            self.paths.append(path)
            step = self._steps.popleft() if self._steps else self.default
        step = self._settle(step, body)
        if isinstance(step, Failure):
            return step
        if not isinstance(step, Reply):
            step = Reply(step if isinstance(step, str) else json.dumps(step))
        message = {"role": "assistant", "content": step.content, "refusal": step.refusal}
        return {
            "id": "scripted",
            "object": "chat.completion",
            "created": 0,
            "system_fingerprint": step.fingerprint,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": step.finish_reason}],
            "usage": {
                "prompt_tokens": step.prompt_tokens,
                "completion_tokens": step.completion_tokens,
                "total_tokens": step.prompt_tokens + step.completion_tokens,
            },
        }

    def embeddings(self, body):
        with self._lock:
            self.embedded.append(body)
            step = self.embedding_steps.popleft() if self.embedding_steps else None
        if isinstance(step := self._settle(step, body), Failure):
            return step
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        rows = [
            {"object": "embedding", "index": i, "embedding": self._vector(text)}
            for i, text in enumerate(texts)
        ]
        usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
        return {"object": "list", "model": body["model"], "data": rows, "usage": usage}

    def _settle(self, step, body):
        while callable(step) or isinstance(step, Hang):
            if callable(step):
                step = step(body)
                continue
            self._hangs.append(step)
            step.reached.set()
            step.release.wait(60)
            step = self.default if step.then is None else step.then
        return step

    def _vector(self, text):
        vector = [0.01] * self.dimensions
        for word in text.lower().split():
            vector[zlib.crc32(word.strip(".,?!").encode()) % self.dimensions] += 1
        return vector


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0].endswith("/chat/completions"):
            headers = {name.lower(): value for name, value in self.headers.items()}
            self._send(self.server.model.chat(body, headers, self.path))
        elif self.path.endswith("/embeddings"):
            self._send(self.server.model.embeddings(body))
        else:
            self._send(Failure(404, f"no route {self.path}"))

    def _send(self, answer):
        status, headers, text = 200, {}, None
        if isinstance(answer, Failure):
            status, headers, text = answer.status, answer.headers, answer.raw
            answer = {"error": {"message": answer.message, "code": answer.code}}
        data = (json.dumps(answer) if text is None else text).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if text is None else "text/html")
            self.send_header("Content-Length", str(len(data)))
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # the client stopped waiting

    def log_message(self, *_):
        pass


class Proposer:
    """A user's own `Extractor`. It proposes whatever it was last told to."""

    def __init__(self):
        self.answer = Extraction()
        self.requests = []

    def extract(self, request):
        self.requests.append(request)
        return self.answer(request) if callable(self.answer) else self.answer

    def tell(self, memory, messages, *facts, entities=(), **options):
        """Add the messages, proposing these facts."""
        self.answer = Extraction(facts=facts, entities=entities)
        return memory.add(messages, **options)


def claim(text, triple="", **fields):
    """A candidate whose triple is written "subject|predicate|value"."""
    parts = zip(("subject", "predicate", "value"), triple.split("|"), strict=False)
    return Candidate(text=text, **{name: part for name, part in parts if part}, **fields)


def values(facts):
    return [fact.value for fact in facts]
