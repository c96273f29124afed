"""Makes each system's stores once, and runs tasks on copies of them."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from bench.speed import peers
from bench.speed.model import Model
from bench.speed.texts import Layout
from bench.speed.times import Figures
from bench.speed.worker import Job
from scripts.neo4j_server import Neo4jServer

OURS = ["embedded", "neo4j"]
PEERS = ["graphiti", "mem0", "mem0-faiss"]
_ON_NEO4J = ["neo4j", "graphiti"]
_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Site:
    """One system's store, ready for use."""

    system: str
    address: str
    environment: dict[str, str]

    def run(self, command: list[str]) -> str:
        done = subprocess.run(
            command, env=self.environment, cwd=_ROOT, stdout=subprocess.PIPE, text=True
        )
        if done.returncode:
            raise ChildProcessError(f"a process for {self.system} failed")
        return done.stdout

    def seconds(self, *arguments: str) -> float:
        """How long a `graphmem` command takes, from the start of its process to the end."""
        began = time.perf_counter()
        self.run([sys.executable, "-m", "graphmem", *arguments, "--store", self.address])
        return time.perf_counter() - began

    def drop_saved_indexes(self) -> None:
        own = Path(self.address, "cache")
        shared = Path(self.environment["GRAPHMEM_CACHE"], "index")
        shutil.rmtree(own if self.system == "embedded" else shared, ignore_errors=True)


@dataclass(frozen=True)
class Lab:
    folder: Path
    model: Model
    queries: int
    sessions: int
    seconds: float

    def work(self, task: str, site: Site, layout: Layout, source: Path | None = None) -> Figures:
        print(f"{site.system}, {layout.name}: {task}", file=sys.stderr, flush=True)
        job = Job(
            task=task,
            system=site.system,
            address=site.address,
            queries=self.queries,
            sessions=self.sessions,
            seconds=self.seconds,
            model_url=self.model.url,
            source=str(source or self.folder / "vectors"),
            spaces=layout.spaces,
            facts=layout.facts,
        )
        python = sys.executable if site.system in OURS else self._peers_python()
        output = site.run([python, "-m", "bench.speed.worker", json.dumps(asdict(job))])
        return dict(json.loads(output.splitlines()[-1]))

    def filled(self, system: str, layout: Layout) -> Path:
        """The folder of a filled store. It is made only if it is not there."""
        task = "fill_stated" if layout.stated else "fill"
        done = self.folder / f"{system}-{task}-{layout.spaces}x{layout.facts}"
        if not done.exists():
            copied = system == "neo4j" and not layout.stated  # That is as quick as an import.
            source = self.filled("embedded", layout) if copied else None
            draft = done.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            with self._site(system, draft) as site:
                self.work("copy" if source else task, site, layout, source and source / "store")
            draft.rename(done)
        return done

    @contextmanager
    def site(self, system: str, filled: Path | None = None) -> Iterator[Site]:
        """A throwaway copy of a filled store, or an empty one."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            if filled:
                shutil.copytree(filled, scratch, dirs_exist_ok=True)
                os.sync()
            with self._site(system, Path(scratch)) as site:
                yield site

    @contextmanager
    def _site(self, system: str, folder: Path) -> Iterator[Site]:
        hidden = ("GRAPHMEM_", "NEO4J_", "OPENAI_", "OPENROUTER_", "PYTHONDONTWRITEBYTECODE")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(hidden)}
        environment |= peers.ENVIRONMENT | {"GRAPHMEM_CACHE": str(folder / "cache")}
        address = str(folder / "store")
        with ExitStack() as stack:
            if system in _ON_NEO4J:
                server = Neo4jServer(address, password=self._password(), memory="2g")
                address = stack.enter_context(server).url
                environment["NEO4J_PASSWORD"] = server.password
            yield Site(system, address, environment)

    def _password(self) -> str:
        file = self.folder / "password"
        if not file.exists():
            file.touch(0o600)
            file.write_text(secrets.token_hex(12))
        return file.read_text()

    def _peers_python(self) -> str:
        """The peers' environment has graphmem too, for its embedder."""
        home = self.folder / "peers"
        python, installed = home / "bin" / "python", home / "installed"
        if not installed.exists():
            uv = [sys.executable, "-m", "uv", "--quiet"]
            subprocess.run([*uv, "venv", "--clear", "-p", sys.executable, home], check=True)
            wanted = [*peers.REQUIREMENTS, f"onnxruntime=={version('onnxruntime')}", "-e", "."]
            subprocess.run([*uv, "pip", "install", "-p", python, *wanted], check=True, cwd=_ROOT)
            installed.touch()
        return str(python)
