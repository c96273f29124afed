"""Benchmarks. Each module has `main(argv)`, and runs as `python -m bench NAME`."""
