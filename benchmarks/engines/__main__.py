"""Time one engine on one piece of work, in this interpreter, and print the medians as JSON."""

import gc
import json
import sys
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

engine, work, size, repeats = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
set_up = getattr(import_module(f"benchmarks.engines.{engine}"), work)
samples = []
# The first, small run pays for lazy imports, and is not counted.
for amount in [10, *[size] * repeats]:
    with TemporaryDirectory() as folder:
        run = set_up(amount, Path(folder, "runs.db")) if work.startswith("journal") else set_up(amount)
        gc.collect()
        wall, cpu = perf_counter(), process_time()
        result = run()
        wall, cpu = perf_counter() - wall, process_time() - cpu
        if result != (list(range(amount)) if work == "fan_out" else amount):
            sys.exit(f"{engine} got {work} wrong: {str(result)[:200]}")
        samples.append((wall, cpu, sum(file.stat().st_size for file in Path(folder).iterdir())))
print(json.dumps(dict(zip(("wall", "cpu", "bytes"), map(median, zip(*samples[1:], strict=True)), strict=True))))
