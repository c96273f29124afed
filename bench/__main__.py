"""Runs the benchmark that the first argument names."""

import ast
import sys
from importlib import import_module
from pathlib import Path

from graphmem import GraphmemError


def benchmarks() -> dict[str, str]:
    """The summary of each module that has a `main`, read without importing it."""
    folder, found = Path(__file__).parent, {}
    for path in [*folder.glob("[a-z]*.py"), *folder.glob("*/__init__.py")]:
        module = ast.parse(path.read_text(encoding="utf-8"))
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in module.body):
            name = path.parent.name if path.stem == "__init__" else path.stem
            found[name.replace("_", "-")] = (ast.get_docstring(module) or "").partition("\n")[0]
    return dict(sorted(found.items()))


def run(argv: list[str]) -> int:
    known = benchmarks()
    if not argv or argv[0] not in known:
        print("usage: python -m bench NAME [--help]\n")
        for name, summary in known.items():
            print(f"  {name:18}{summary}")
        return 0 if argv[:1] in (["-h"], ["--help"]) else 2
    try:
        return int(import_module(f"bench.{argv[0].replace('-', '_')}").main(argv[1:]))
    except (GraphmemError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
