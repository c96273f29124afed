"""Run Neo4j Community without Docker: `python -m scripts.neo4j_server FOLDER`.

Maven fetches the server's jars once, into the user's cache, and Java runs them as a separate
process. The server listens on loopback only and sends no usage reports. Neo4j is GPL-3, so none of
it ships with graphmem. This module needs only the standard library.
"""

from __future__ import annotations

import argparse
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self

DEFAULT_VERSION = "5.26.30"
HOST = "127.0.0.1"
START_SECONDS = 240
STOP_SECONDS = 60

_POM = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>graphmem</groupId>
  <artifactId>neo4j-jars</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>{version}</version>
    </dependency>
  </dependencies>
</project>
"""


class LaunchError(Exception):
    """The server could not be started."""


class MissingToolError(LaunchError):
    """This machine lacks a suitable Java, or the means to fetch the server."""


class Neo4jServer:
    """A private server whose data lives in `folder`. Its user is `neo4j`.

        with Neo4jServer(folder) as server:     # started, on a free port
            connect(server.url, server.password)
            server.kill()                       # as kill -9 would
            server.start()                      # same address, same data

    The password counts only when the folder is new. `memory` sizes the heap and the page cache.
    A `brief` server skips Java's optimising compiler, and does not plan queries again as the data
    grows. Both pay only in a long run.
    """

    def __init__(
        self,
        folder: str | Path,
        *,
        password: str | None = None,
        port: int | None = None,
        version: str = DEFAULT_VERSION,
        memory: str = "512m",
        brief: bool = False,
    ) -> None:
        if not re.fullmatch(r"\d+\.\d+\.\d+", version):
            raise LaunchError(f"{version!r} is not a Neo4j version such as {DEFAULT_VERSION}.")
        if password is not None and len(password) < 8:
            raise LaunchError("Neo4j needs a password of 8 characters or more.")
        self.folder = Path(folder).resolve()
        self.password = password or secrets.token_hex(12)
        self.port = _free_port(port or 0)
        self.version = version
        self.memory = memory
        self.brief = brief
        self.url = f"bolt://{HOST}:{self.port}"
        self.log = self.folder / "console.log"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Start the server, or start it again, and return once it answers queries."""
        if self._process is not None and self._process.poll() is None:
            raise LaunchError(f"Neo4j is already running at {self.url}.")
        java = [_find_java(17 if self._is_5 else 21), "-cp", str(_fetch_jars(self.version) / "*")]
        java += [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in _OPENED_PACKAGES]
        java += ["-XX:TieredStopAtLevel=1"] if self.brief else []
        self._write_settings()
        if not (self.folder / "data" / "databases").exists():
            self._set_password(java)
        entry_point = "CommunityEntryPoint" if self._is_5 else "Neo4jCommunity"
        command = [
            *java,
            f"-Xmx{self.memory}",
            f"org.neo4j.server.{entry_point}",
            f"--home-dir={self.folder}",
            f"--config-dir={self.folder / 'conf'}",
            "--console-mode",
        ]
        with self.log.open("wb") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT
            )
        try:
            self._await_start(self._process)
        except BaseException:
            self.kill()
            raise

    @property
    def pid(self) -> int:
        if self._process is None:
            raise LaunchError("Neo4j has not been started.")
        return self._process.pid

    def wait(self) -> int:
        """Block until the server exits, and return its exit status."""
        return self._process.wait() if self._process else 0

    def kill(self) -> None:
        """End the server at once, with no chance to flush or clean up."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def stop(self) -> None:
        """Shut the server down cleanly. Does nothing if it is not running."""
        if self._process is not None:
            self._process.terminate()
            try:
                self._process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self.kill()

    @property
    def _is_5(self) -> bool:
        return self.version.startswith("5.")

    def _write_settings(self) -> None:
        settings = {
            "server.bolt.listen_address": f"{HOST}:{self.port}",
            "server.bolt.advertised_address": f"{HOST}:{self.port}",
            "server.http.enabled": "false",
            "server.memory.pagecache.size": self.memory,
            # Without this, LOAD CSV may read any file on the machine.
            "server.directories.import": "import",
            "dbms.usage_report.enabled": "false",
        }
        if self.brief:
            settings["dbms.cypher.min_replan_interval"] = "1h"
        if not self._is_5:
            # Later versions announce themselves to the local network unless told not to.
            settings["dbms.fleet_manager.enabled"] = "false"
            settings["server.fleet_discovery.enabled"] = "false"
        for name in ("conf", "import"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        lines = "".join(f"{name}={value}\n" for name, value in settings.items())
        (self.folder / "conf" / "neo4j.conf").write_text(lines, encoding="utf-8")

    def _set_password(self, java: list[str]) -> None:
        command = [*java, "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", "--"]
        home = {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self.folder / "conf")}
        done = _run([*command, self.password], os.environ | home)
        if done.returncode:
            reason = _tail(done.stdout.replace(self.password, "***"))
            raise LaunchError(f"Neo4j did not accept the password:\n{reason}")

    def _await_start(self, process: subprocess.Popen[bytes]) -> None:
        # The Bolt port opens before the database does, so only the log tells when it is ready.
        deadline = time.monotonic() + START_SECONDS
        while " Started." not in (log := self.log.read_text(encoding="utf-8", errors="replace")):
            if process.poll() is not None or time.monotonic() > deadline:
                raise LaunchError(f"Neo4j did not start. The end of {self.log}:\n{_tail(log)}")
            time.sleep(0.1)


_OPENED_PACKAGES = ("java.io", "java.nio", "sun.nio.ch")


def _free_port(wanted: int) -> int:
    """Return `wanted` if nothing listens on it, or any free port if it is 0."""
    try:
        with socket.create_server((HOST, wanted)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise LaunchError(f"Port {wanted} cannot be used: {error}") from None


def _find_java(oldest: int) -> str:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    found = java and re.search(r'version "(\d+)', _run([java, "-version"]).stdout)
    if not java or not found or int(found[1]) < oldest:
        raise MissingToolError(
            f"This Neo4j needs Java {oldest} or later, and "
            f"{'JAVA_HOME' if home else 'PATH'} has {f'Java {found[1]}' if found else 'none'}."
        )
    return java


def _fetch_jars(version: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graphmem-neo4j"
    jars = cache / version
    if jars.is_dir():
        return jars
    maven = shutil.which("mvn")
    if maven is None:
        raise MissingToolError("Fetching Neo4j needs Maven, and PATH has no mvn.")
    print(f"Fetching Neo4j {version} into {cache} ...", file=sys.stderr)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        pom, fetched = Path(scratch, "pom.xml"), Path(scratch, "jars")
        pom.write_text(_POM.format(version=version), encoding="utf-8")
        copy = ["dependency:copy-dependencies", f"-DoutputDirectory={fetched}"]
        done = _run([maven, "-B", "-q", "-f", str(pom), *copy, "-DincludeScope=runtime"])
        if done.returncode:
            raise MissingToolError(f"Maven could not fetch Neo4j {version}:\n{_tail(done.stdout)}")
        try:
            fetched.rename(jars)  # all or nothing, so an interrupted fetch is never trusted
        except OSError:
            if not jars.is_dir():  # otherwise another process got there first
                raise
    return jars


def _run(command: list[str], env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def _tail(output: str) -> str:
    """The last lines of a Java program's output, less its stack frames."""
    lines = [line for line in output.splitlines() if not line.startswith("\t")]
    return "\n".join(lines[-12:])


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Run Neo4j on loopback until Ctrl-C. The password comes from NEO4J_PASSWORD."
    )
    parser.add_argument("folder", type=Path, help="where the server keeps its data")
    parser.add_argument("--port", type=int, default=7687, help="default: %(default)s")
    parser.add_argument("--version", default=DEFAULT_VERSION, help="default: %(default)s")
    parser.add_argument("--memory", default="1g", help="heap and page cache, each (default: 1g)")
    options = vars(parser.parse_args())
    password = os.environ.get("NEO4J_PASSWORD")
    if not password:
        sys.exit("Set NEO4J_PASSWORD to a password of 8 characters or more.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # take the server down with us
    try:
        with Neo4jServer(password=password, **options) as server:
            print(f"Neo4j {server.version} is ready; Ctrl-C stops it. Its log is {server.log}.")
            print(f"  export GRAPHMEM_STORE={server.url}", flush=True)
            return server.wait()
    except (LaunchError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        return 0


if __name__ == "__main__":
    sys.exit(main())
