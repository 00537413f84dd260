"""Benchmarks: `make bench`, or `python -m benchmarks PART...`. docs/performance.md has the method."""
