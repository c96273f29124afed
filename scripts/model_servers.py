"""Runs llama.cpp or Ollama on loopback, with a model file, for the tests of `make test-llm`.

A program on PATH is used as it is. Otherwise micromamba installs it from conda-forge, once.
"""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from scripts.neo4j_server import HOST, LaunchError, MissingToolError
from scripts.small_model import CACHE

NAME = "smollm2"
"""What both servers call the model."""
START_SECONDS = 240

_PACKAGES = {"llama-server": "llama.cpp=9222=cpu*", "ollama": "ollama=0.24=cpu*"}


def program(name: str) -> str:
    """The path of `llama-server` or `ollama`."""
    home = CACHE / name
    if found := shutil.which(name) or shutil.which(name, path=home / "bin"):
        return found
    if not shutil.which("micromamba"):
        raise MissingToolError(f"PATH has neither {name}, nor micromamba to install it with.")
    _run(["micromamba", "create", "-qy", "-p", str(home), "-c", "conda-forge", _PACKAGES[name]])
    return str(home / "bin" / name)


@contextmanager
def llama_cpp(model: Path, folder: Path, context: int) -> Iterator[str]:
    """Yields the endpoint's URL. `context` is in tokens, and the log goes in `folder`."""
    port = _free_port()
    command = [program("llama-server"), "--model", str(model), "--alias", NAME, "--parallel", "1"]
    command += ["--ctx-size", str(context), "--host", HOST, "--port", str(port)]
    # conda-forge's build uses no AVX. With these it writes six times as fast.
    command += ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"]
    # Threads that spin while they wait are many times slower on a busy machine.
    env = {**os.environ, "OMP_WAIT_POLICY": "passive"}
    with _serving(command, env, folder, f"http://{HOST}:{port}/health"):
        yield f"http://{HOST}:{port}/v1"


@contextmanager
def ollama(model: Path, folder: Path, context: int) -> Iterator[str]:
    """The same for Ollama, whose models and key are kept in `folder` too."""
    address = f"{HOST}:{_free_port()}"
    env = {name: value for name, value in os.environ.items() if not name.startswith("OLLAMA_")}
    env |= {"HOME": str(folder), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    env |= {"OLLAMA_CONTEXT_LENGTH": str(context)}
    modelfile = folder / "Modelfile"
    # Its threads always spin, so it gets one.
    modelfile.write_text(f'FROM "{model}"\nPARAMETER num_thread 1\n', encoding="utf-8")
    with _serving([program("ollama"), "serve"], env, folder, f"http://{address}/"):
        _run([program("ollama"), "create", NAME, "--file", str(modelfile)], env)
        yield f"http://{address}/v1"


@contextmanager
def _serving(command: list[str], env: dict[str, str], folder: Path, health: str) -> Iterator[None]:
    log = folder / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _answers(health):
            if server.poll() is not None or time.monotonic() > deadline:
                said = log.read_text("utf-8", "replace")[-2000:]
                raise LaunchError(f"{command[0]} did not start. The end of {log}:\n{said}")
            time.sleep(0.2)
        yield
    finally:
        server.terminate()
        try:
            server.wait(30)
        finally:
            server.kill()


def _answers(url: str) -> bool:
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def _run(command: list[str], env: dict[str, str] | None = None) -> None:
    done = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise LaunchError(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
