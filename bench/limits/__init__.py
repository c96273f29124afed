"""Check that input past a limit is refused at once, and that cost follows the size of the job."""

import argparse
import sys

from bench.limits import growth, refusals
from bench.limits.measure import CAP_MB, Cost, measure

_SECTIONS = ("refusals", "growth", "streaming")
_MOST_GROWTH = 20
"""For ten times the input: linear is 10, and quadratic 100."""
_MOST_REFUSAL_SECONDS = 1
_NOISE = Cost(seconds=0.02, megabytes=4)
"""A smaller cost counts as this much in a ratio."""


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench limits", description=__doc__)
    parser.add_argument("--only", choices=_SECTIONS, help="run one section")
    parser.add_argument("--part", choices=growth.PARTS, help="measure the growth of one part")
    parser.add_argument("--scale", type=float, default=1, help="multiply the usual sizes by this")
    parser.add_argument("--all", action="store_true", help="list every input, not just the worst")
    args = parser.parse_args(argv)
    if sys.platform != "linux":
        parser.error("it measures memory through /proc, so it needs Linux")
    only = "growth" if args.part else args.only
    growth.warm_up()
    passed = []
    if only in (None, "refusals"):
        passed.append(_refusals())
    if only in (None, "growth"):
        print("\nThe usual size, then ten times it: CPU seconds and peak MB")
        parts = [args.part] if args.part else growth.PARTS
        passed += [_growth(part, args.scale, args.all) for part in parts]
    if only in (None, "streaming"):
        passed.append(_streaming(args.scale))
    return 0 if all(passed) else 1


def _refusals() -> bool:
    print(f"Past a limit, with {CAP_MB} MB to spare: CPU seconds, peak MB, the time as a")
    print(f"multiple of the target of {_MOST_REFUSAL_SECONDS} s, and the error")
    passed = True
    for name, case in refusals.CASES.items():
        cost = measure(case)
        refused = cost.error.startswith("LimitError")
        passed &= refused
        share = cost.seconds / _MOST_REFUSAL_SECONDS
        _row(name, f"{_shown(cost)} {share:5.1f}x  {cost.error[:130] or 'accepted'}", refused)
    return passed


def _growth(part: str, scale: float, everything: bool) -> bool:
    usual, cases = growth.PARTS[part]
    size = round(usual * scale)
    costs = {name: (measure(case, size), measure(case, 10 * size)) for name, case in cases.items()}
    ratios = {name: _ratio(*pair) for name, pair in costs.items()}
    errors = {name: small.error or large.error for name, (small, large) in costs.items()}
    failed = [name for name in cases if errors[name] or ratios[name] > _MOST_GROWTH]
    slowest = max(cases, key=lambda name: costs[name][1].seconds)
    worst = [next(iter(cases)), slowest, max(cases, key=ratios.__getitem__), *failed]
    print(f"{part}: {len(cases)} inputs of {size:,} characters")
    for name in cases if everything else dict.fromkeys(worst):
        small, large = costs[name]
        figures = f"{_shown(small)} {_shown(large)} {ratios[name]:5.1f}x {errors[name][:130]}"
        _row(name, figures, name not in failed)
    return not failed


def _streaming(scale: float) -> bool:
    small, large = round(10e6 * scale), round(100e6 * scale)
    print(f"\nExports of {small:,} and {large:,} bytes: CPU seconds and peak MB")
    passed = True
    for name, case in growth.EXPORTS.items():
        first, second = measure(case, small), measure(case, large)
        error = first.error or second.error
        flat = not error and second.megabytes <= 2 * max(first.megabytes, 2 * _NOISE.megabytes)
        passed &= flat
        _row(name, f"{_shown(first)} {_shown(second)} {error}", flat)
    return passed


def _ratio(small: Cost, large: Cost) -> float:
    return max(
        large.seconds / max(small.seconds, _NOISE.seconds),
        large.megabytes / max(small.megabytes, _NOISE.megabytes),
    )


def _shown(cost: Cost) -> str:
    return f"{cost.seconds:7.2f} s {cost.megabytes:5.0f} MB"


def _row(name: str, figures: str, passed: bool) -> None:
    print(f"  {'ok' if passed else 'FAIL':5}{name:34}{figures}".rstrip(), flush=True)
