"""Install the last commit as a user would, outside the checkout, and run the demo.

It is installed twice: a built wheel with pip, and a git URL with uv. Neither uses constraints.txt,
since users do not. Run it with `make check-install`.
"""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SHIPPED_AS = {"graphmem": "graphmem", "cypher": "graphmem/cypher", "extract": "graphmem/extract"}
UV = (sys.executable, "-m", "uv")


def run(*command: str | Path, cwd: Path) -> str:
    """Run a command without the developer's settings. Its failure ends the check."""
    hidden = ("GRAPHMEM_", "NEO4J_", "OPENAI_", "PYTHONPATH", "VIRTUAL_ENV")
    env = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}\nFailed: {' '.join(map(str, command))}")
    return done.stdout


def build_wheel(scratch: Path) -> Path:
    """Build a wheel by way of a source archive, and check that it holds just what it should."""
    clone = scratch / "clone"
    run("git", "clone", "--quiet", CHECKOUT, clone, cwd=scratch)
    run(sys.executable, "-m", "build", "--installer=uv", "--outdir", scratch, clone, cwd=scratch)
    [wheel] = scratch.glob("*.whl")

    tracked = run("git", "ls-files", "-z", *SHIPPED_AS, cwd=clone).strip("\0").split("\0")
    paths = (name.split("/", 1) for name in tracked)
    expected = {f"{SHIPPED_AS[folder]}/{rest}" for folder, rest in paths}
    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    if shipped != expected:
        sys.exit(
            f"The wheel lacks {sorted(expected - shipped)} "
            f"and should not hold {sorted(shipped - expected)}."
        )
    print(f"{wheel.name} holds all {len(shipped)} files.", flush=True)
    return wheel


def run_demo(venv: Path) -> None:
    installed = run(*UV, "pip", "freeze", "-p", venv, cwd=venv.parent)
    if "\ntorch==" in installed:
        sys.exit("The default install brought in torch.")
    empty = Path(tempfile.mkdtemp(dir=venv.parent))
    output = run(venv / "bin" / "graphmem", "demo", cwd=empty)
    if "MATCH" not in output:
        sys.exit(f"{output}\nThe demo did not get as far as showing its Cypher.")
    print(f"Installed {venv.name}: the demo ran.", flush=True)


def run_readme(venv: Path, clone: Path) -> None:
    """Paste the README's Python and then its commands, in the clone's own folder."""
    readme = (clone / "README.md").read_text("utf-8")
    python, commands = (
        re.findall(rf"^```{start}(.*?)^```", readme, re.MULTILINE | re.DOTALL)[0]
        for start in ("python\n", "bash\n(?=graphmem)")
    )
    run(venv / "bin" / "python", "-c", python, cwd=clone)
    output = run("bash", "-ec", f'PATH="{venv}/bin:$PATH"\n{commands}', cwd=clone)
    if "NYC" not in output:
        sys.exit(f"{output}\nThe README's commands did not find what its Python stored.")
    print("The README's examples ran in the clone.", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="graphmem-install-") as folder:
        scratch = Path(folder)
        wheel = build_wheel(scratch)

        venv = scratch / "wheel-with-pip"
        run(sys.executable, "-m", "venv", venv, cwd=scratch)
        run(venv / "bin" / "pip", "install", "--no-compile", wheel, cwd=scratch)
        run_demo(venv)
        run_readme(venv, scratch / "clone")

        venv = scratch / "git-url-with-uv"
        run(*UV, "venv", "-p", sys.executable, venv, cwd=scratch)
        run(*UV, "pip", "install", "-p", venv, f"git+{CHECKOUT.as_uri()}", cwd=scratch)
        run_demo(venv)


if __name__ == "__main__":
    main()
